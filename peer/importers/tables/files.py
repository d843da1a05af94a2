"""From a path or an upload to lines of text: gzip and character encodings, within limits."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from likemind.peer.errors import InputError
from likemind.peer.importers.read_log import quote_value
from likemind.protocol import limits

ACCEPTED_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Spreadsheets also save in these. Detection confuses them too often to decode with one unconfirmed.
SUGGESTED_ENCODINGS = ("cp1250", "cp1254", "cp850", "mac-roman", "cp932", "cp949", "gb18030", "big5")
# These are candidates only if some word has no ASCII letter. Otherwise "déjà vu" is taken for Serbian.
NON_LATIN_ENCODINGS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp866", "cp874", "koi8-r")
_NON_LATIN_WORD = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x80-\xff]{2,}+(?![A-Za-z])")
WESTERN_CONFIDENCE_RATIO = 0.95  # Windows-1252 is by far the most common, so it wins a near tie
BLOCK_CHARS = 2**15
CORRUPTION_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory."""

    name: str
    data: bytes


Source = str | os.PathLike[str] | Upload


class InputFile:
    """Bytes that can be read repeatedly. Gzip is decompressed transparently."""

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self._source = source = make_rereadable(source)
        self._encoding = encoding
        self.name = source.name
        self.size = len(source.data) if isinstance(source, Upload) else source.stat().st_size
        with self.open() as stream:
            self.first_bytes = stream.read(512)

    @property
    def is_zip(self) -> bool:
        return self.first_bytes.startswith((b"PK\x03\x04", b"PK\x05\x06"))

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        source = self._source
        try:
            with io.BytesIO(source.data) if isinstance(source, Upload) else source.open("rb") as stream:
                is_gzip = stream.read(2) == b"\x1f\x8b"
                stream.seek(0)
                yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if is_gzip else stream
        except CORRUPTION_ERRORS as error:
            raise InputError(f"{self.name} is corrupt or truncated: {error}") from None
        except OSError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror}") from None

    def read_lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self.read_blocks()))

    def read_blocks(self) -> Iterator[str]:
        """Yield blocks of whole lines, with every line ending converted to a line feed."""
        max_line_chars = limits.MAX_RECORD_CHARS
        remaining_chars = max(max_line_chars, self.size * limits.MAX_UNPACK_RATIO)
        with self.open() as stream, io.TextIOWrapper(stream, self.encoding) as text:
            try:
                while block := text.read(BLOCK_CHARS) + (line_end := text.readline(max_line_chars + 1)):
                    if len(line_end) > max_line_chars:
                        raise InputError(f"{self.name} has a line over {max_line_chars:,} characters")
                    if (remaining_chars := remaining_chars - len(block)) < 0:
                        raise InputError(
                            f"{self.name} unpacks to over {limits.MAX_UNPACK_RATIO} times its size"
                        )
                    yield block.removeprefix("\ufeff")
            except UnicodeError:
                raise InputError(
                    f"{self.name} is not valid {self.encoding} text: "
                    "name its encoding with --encoding, or save it as UTF-8"
                ) from None

    @cached_property
    def encoding(self) -> str:
        if self._encoding:
            return self._encoding
        import chardet

        with self.open() as stream:
            head = stream.read(limits.MAX_RECORD_CHARS)
        # ASCII lines are the same in every candidate, and would outweigh a few Cyrillic titles.
        lines = [] if _is_plain_ascii(head) else head.splitlines(keepends=True)
        sample = b"".join(line for line in lines if not _is_plain_ascii(line))
        best, *others = chardet.detect_all(
            sample,
            ignore_threshold=True,
            include_encodings=ACCEPTED_ENCODINGS
            + SUGGESTED_ENCODINGS
            + (NON_LATIN_ENCODINGS if _NON_LATIN_WORD.search(sample) else ()),
            max_bytes=len(sample) + 1,
            compat_names=False,
        )
        encoding = (best["encoding"] or "ascii").replace("ascii", "utf-8")
        if encoding.startswith("utf"):
            return encoding
        min_confidence = best["confidence"] * WESTERN_CONFIDENCE_RATIO
        if encoding != "cp1252" and not any(
            other["encoding"] == "cp1252" and other["confidence"] >= min_confidence for other in others
        ):
            self._reject_ambiguous_text(sample, encoding)
        self._reject_garbled_text(sample)
        return "cp1252"

    def _reject_garbled_text(self, sample: bytes) -> None:
        """Raise InputError if Windows-1252 garbles `sample`, as it does if some rows are UTF-8."""
        from ftfy.badness import is_bad

        for word in filter(is_bad, sample.decode("cp1252", "replace").split()):
            raise InputError(
                f"{self.name} has the garbled text {quote_value(word)}: name its encoding with --encoding "
                "or, if its rows have different encodings, save each part as UTF-8"
            )

    def _reject_ambiguous_text(self, sample: bytes, encoding: str) -> None:
        """Raise InputError if `sample` has a word that `encoding` and Windows-1252 decode differently."""
        for word in sample.replace(b",", b" ").replace(b";", b" ").split():
            likely, western = (word.decode(name, "replace") for name in (encoding, "cp1252"))
            if likely != western:
                raise InputError(
                    f"the encoding of {self.name} is unclear: pass --encoding {encoding} if it contains "
                    f"{quote_value(likely)}, or --encoding cp1252 if it contains {quote_value(western)}, "
                    "or save it as UTF-8"
                )


def read_bytes(stream: BinaryIO, name: str) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(2**20):
        if data.tell() + len(chunk) > limits.MAX_IMPORT_BYTES:
            raise InputError(
                f"{name} is over {limits.MAX_IMPORT_BYTES // 2**20} MiB: save its reviews as a plain file"
            )
        data.write(chunk)
    return data.getvalue()


def _is_plain_ascii(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data  # UTF-16 has null bytes


def make_rereadable(source: Source) -> Path | Upload:
    """Read a pipe into memory, because a file is read in several passes."""
    if isinstance(source, Upload):
        return source
    path = Path(source)
    try:
        if path.is_file() or path.is_dir():
            return path
        with path.open("rb") as stream:
            return Upload(path.name, read_bytes(stream, path.name))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
