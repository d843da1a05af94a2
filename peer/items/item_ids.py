"""Item ids and identifiers.

An importer derives a *title id* from an item's description. It is only a label: two works can derive
the same one, and an edit leaves it out of date, so matching reads the description instead. Any other id
belongs to a data set or an app. An *identifier* is a site's id for the item, written `scheme:value`.
"""

import re
from collections.abc import Iterator

from likemind.peer.items.creators import normalise_creators
from likemind.peer.items.kinds import SCREEN_KINDS
from likemind.peer.items.slugs import hash_text, slugify
from likemind.peer.items.titles import parse_title
from likemind.protocol import limits
from likemind.protocol.item import Item

EDITION_SCHEMES = ("isbn:", "asin:", "goodreads:")
"""A work has one of these for each edition, so different values prove nothing."""
WORK_SCHEMES = (
    *("imdb:", "letterboxd:", "tmdb:", "mal:", "steam:", "bgg:", "rym:", "untappd:"),
    *("simkl:", "hardcover:", "librarything:", "giantbomb:", "igdb:", "google:", "address:"),
)
"""A work has one value in each of these, so different values prove different works."""

_TITLE_ID = re.compile(r"title:[^:]*:([^:]+):")
_MAX_KIND_CHARS, _MAX_TITLE_CHARS, _MAX_QUALIFIER_CHARS = 20, 120, 50


def make_title_id(kind: str | None, title: str, creator: str | None, year: int | None) -> str:
    """Return an id such as `title:book:dune:frank-herbert` or `title:film:dune:1984`."""
    parsed = parse_title(title)
    creator_slug = next(iter(normalise_creators(creator or "")), "")
    year_text = "" if year is None else str(year)
    qualifier = (year_text or creator_slug) if kind in SCREEN_KINDS else (creator_slug or year_text)
    parts = [
        "title",
        _truncate_slug(slugify(kind or ""), _MAX_KIND_CHARS),
        _truncate_slug(f"{parsed.slug}-{parsed.note}".rstrip("-"), _MAX_TITLE_CHARS),
        _truncate_slug(qualifier, _MAX_QUALIFIER_CHARS),
    ]
    if parsed.position not in (None, 1) and f"-{parsed.volume}-" not in f"{parsed.slug}-":
        parts.append(slugify(f"{parsed.position:g}"))
    return ":".join(parts)


def _make_distinct_id(item: Item) -> str:
    """Return an id for `item` when a different work already has `item.id`. It depends on `item` alone."""
    suffix = min((alias for alias in item.aliases if alias.startswith(WORK_SCHEMES)), default="")
    if not suffix or len(item.id) + len(suffix) >= limits.MAX_ITEM_ID_CHARS:
        suffix = hash_text(repr((item.kind, item.title, item.creator, item.year)))
    return _append_suffix(item.id, suffix)


def generate_ids(item: Item) -> Iterator[str]:
    """Yield `item.id`, and then without end the ids to try if the previous one is taken."""
    yield item.id
    item_id = _make_distinct_id(item)
    while True:
        yield item_id
        item_id = _append_suffix(item.id, hash_text(item_id + repr(item.aliases)))


def claim_unused_id(item: Item, used_ids: set[str]) -> str:
    """Return an id for `item` that is not in `used_ids`, and add it to them."""
    item_id = next(candidate for candidate in generate_ids(item) if candidate not in used_ids)
    used_ids.add(item_id)
    return item_id


def is_title_id(item_id: str) -> bool:
    return item_id.startswith("title:") and _TITLE_ID.match(item_id) is not None


def is_matchable(item: Item) -> bool:
    """Return False if `item` matches by its id alone, as the items of a data set do."""
    return bool(item.aliases) or is_title_id(item.id) or item.id.startswith(EDITION_SCHEMES + WORK_SCHEMES)


def _truncate_slug(slug: str, max_chars: int) -> str:
    return slug if len(slug) <= max_chars else f"{slug[: max_chars - 9]}-{hash_text(slug)}"


def _append_suffix(item_id: str, suffix: str) -> str:
    return f"{item_id[: limits.MAX_ITEM_ID_CHARS - len(suffix) - 1]}:{suffix}"
