"""The word lists that ship with likemind. Each file says where its words come from."""

import gzip
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path

import msgspec


@cache
def load_word_list(name: str) -> tuple[str, ...]:
    """Return the words of `name`.txt, in the file's order."""
    lines = files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return tuple(" ".join(line for line in lines if not line.startswith("#")).split())


@cache
def load_word_set(name: str) -> frozenset[str]:
    return frozenset(load_word_list(name))


@cache
def load_word_ranks(language: str) -> dict[str, int]:
    """Return the frequency rank, from 1, of each common word of the language with that ISO 639-1 code.

    English has a shipped table, and the others are cut to its length.
    """
    words: Iterable[str] = load_word_list("common")
    if language != "en":
        words = islice(load_general_words(language), len(load_word_list("common")))
    return {word: rank for rank, word in enumerate(words, 1)}


@cache
def load_general_words(language: str) -> Collection[str]:
    """Return wordfreq's words of at least one per million, most frequent first. It lacks some languages."""
    code = {"no": "nb", "hr": "sh"}.get(language, language)
    # Importing wordfreq, with its tokenizers and language tables, takes ten times as long as reading a list.
    spec = find_spec("wordfreq")
    assert spec and spec.origin
    path = Path(spec.origin).with_name("data") / f"small_{code}.msgpack.gz"
    if not path.exists():
        return ()
    _header, *frequency_buckets = msgspec.msgpack.decode(gzip.decompress(path.read_bytes()))
    return dict.fromkeys(chain.from_iterable(frequency_buckets))
