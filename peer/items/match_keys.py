"""One key for each item, for a quick estimate of the overlap of two members."""

from collections.abc import Sequence

from likemind.peer.items.item_ids import is_matchable
from likemind.peer.items.work import build_work
from likemind.protocol.item import Item
from likemind.protocol.wire import encode

_MAX_CACHED_KEYS = 2**15

_keys_by_hash: dict[int, str] = {}
"""By the hash of the encoded description. A cached `Work` would take ten times the memory."""


def list_match_keys(items: Sequence[Item]) -> list[str]:
    if not any(map(is_matchable, items)):
        return [item.id for item in items]
    return [_keys_by_hash.get(hash(encode(item))) or _build_match_key(item) for item in items]


def _build_match_key(item: Item) -> str:
    if len(_keys_by_hash) >= _MAX_CACHED_KEYS:
        _keys_by_hash.clear()
    key = _keys_by_hash[hash(encode(item))] = build_work(item).match_key
    return key
