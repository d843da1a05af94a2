"""`Work`: an item's description, parsed once however many members hold it."""

import math
import re
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from likemind.peer.items.creators import normalise_creators
from likemind.peer.items.item_ids import EDITION_SCHEMES, WORK_SCHEMES, is_title_id
from likemind.peer.items.kinds import SCREEN_KINDS, normalise_kind
from likemind.peer.items.slugs import split_words
from likemind.peer.items.titles import ParsedTitle, make_title_key, parse_title
from likemind.protocol.item import Item
from likemind.protocol.wire import encode
from likemind.recommender.profile import ItemMetadata

_MAX_ALTERNATIVE_TITLES = 2
_MAX_CACHED_WORKS = 2**16
_MAX_CACHED_ITEM_BYTES = 1024
# Matches a title key, which has no separators.
_OMNIBUS_KEY = re.compile(r"(?:complete)?(.+?)(?:series)?(?:(trilogy)|omnibus|box(?:ed)?set)")


class Work(Struct, eq=False, dict=True):
    """Never modified. Compared by identity: `parse_work` caches one object per description."""

    item: Item
    has_title_id: bool
    kind: str | None
    title: ParsedTitle | None
    alternative_titles: tuple[str, ...]
    """The title keys of the title ids among the aliases, such as a film's original title."""
    creators: tuple[str, ...]
    key_hashes: bytes
    """The 64-bit hashes of the id, the aliases and the title keys. Two works merge only if they share one."""

    @property
    def index_keys(self) -> Sequence[int]:
        return memoryview(self.key_hashes).cast("q")

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The aliases, and the id unless it is derived from a description that is present."""
        is_label = self.has_title_id and self.title is not None
        return self.item.aliases if is_label else (self.item.id, *self.item.aliases)

    @cached_property
    def surname(self) -> str:
        """Of the first creator."""
        return self.creators[0].rpartition("-")[2] if self.creators else ""

    @property
    def match_key(self) -> str:
        """The one key that two people's descriptions of this work most likely share."""
        item = self.item
        if self.has_title_id and self.title:
            qualifier = item.year if self.kind in SCREEN_KINDS else self.surname or item.year
            return f"\0{self.title.main}{_get_volume_key(self.title)} {qualifier}"
        site_ids = (alias for alias in item.aliases if alias.startswith(EDITION_SCHEMES + WORK_SCHEMES))
        return min(site_ids, default=item.id)

    @property
    def series_range(self) -> tuple[str, float, float] | None:
        """The series key, and the first and last position that this work contains."""
        title = self.title
        if title is None:
            return None
        if title.series and title.position is not None:
            return title.series, title.position, title.last_position or title.position
        if title.main.endswith(("trilogy", "omnibus", "set")) and (
            match := _OMNIBUS_KEY.fullmatch(title.main)
        ):
            return match[1], 1, 3 if match[2] else math.inf
        return None

    @cached_property
    def sort_key(self) -> str:
        """A total order in which the descriptions of one work are adjacent."""
        item, title_key = self.item, self.title.key if self.title else ""
        details = f"{item.id} {item.title} {item.creator} {item.kind} {item.aliases}"
        return f"{self.surname} {title_key} {item.year} {details}"

    @cached_property
    def metadata(self) -> ItemMetadata:
        title = self.title
        numbering = (title.series, title.position, title.last_position) if title else ()
        return ItemMetadata(self.item.title, self.kind, self.creators, self.item.year, *numbering)

    @cached_property
    def search_text(self) -> str:
        """The words that a search matches, each between spaces. The first is the key of the main title."""
        item, creator_words = self.item, split_words(self.item.creator or "")
        initials = "".join(word for word in creator_words if len(word) == 1)
        joined_words = [self.title.main, initials] if self.title else []
        words = [*joined_words, *split_words(item.title or item.id), *creator_words, self.kind, item.year]
        return f" {' '.join(str(word) for word in words if word)} "


_works_by_hash: dict[int, Work] = {}
"""By the hash of the encoded description, which is faster to compute and compare than its fields."""


def parse_work(item: Item) -> Work:
    """`build_work`, with a cache."""
    encoded = encode(item)
    if (work := _works_by_hash.get(hash(encoded))) is None:
        work = build_work(item)
        if len(_works_by_hash) >= _MAX_CACHED_WORKS:
            _works_by_hash.clear()
        if len(encoded) <= _MAX_CACHED_ITEM_BYTES:
            _works_by_hash[hash(encoded)] = work
    return work


def clear_work_cache() -> None:
    _works_by_hash.clear()


def get_cached_work_count() -> int:
    return len(_works_by_hash)


def list_index_keys(item: Item, title_keys: Iterable[str]) -> set[str]:
    return {item.id, *item.aliases, *title_keys}


def get_title_keys(title: ParsedTitle, alternative_titles: tuple[str, ...] = ()) -> list[str]:
    """Return the index keys that derive from a title. They begin with NUL, unlike identifiers."""
    volume = _get_volume_key(title)
    keys = [f"\0{key}{volume}" for key in {title.main, title.key, *alternative_titles}]
    if title.series and title.position:
        keys.append(f"\0{title.series}#{title.position}")
    return keys


def _get_volume_key(title: ParsedTitle) -> str:
    """A first volume has the key of an unnumbered one."""
    return "" if title.volume.partition("-")[0] == "1" else title.volume


def build_work(item: Item) -> Work:
    has_title_id = is_title_id(item.id)
    title = parse_title(item.title) if item.title else None
    alternative_titles: tuple[str, ...] = ()
    for alias in item.aliases:
        if is_title_id(alias) and len(alternative_titles) < _MAX_ALTERNATIVE_TITLES:
            alternative_titles += (make_title_key(alias.split(":")[2].split("-")),)
    keys = list_index_keys(item, get_title_keys(title, alternative_titles) if title and has_title_id else ())
    creators = normalise_creators(item.creator) if item.creator else ()
    key_hashes = array("q", map(hash, keys)).tobytes()
    return Work(
        item, has_title_id, normalise_kind(item.kind), title, alternative_titles, creators, key_hashes
    )
