"""Stores the owner's reviews, tombstones, privacy rules and latent codes. A write is on disk on return."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from likemind.peer.errors import InputError, StorageError
from likemind.peer.items.item_link import ItemLink
from likemind.peer.items.review import DESCRIPTION_FIELDS, Review
from likemind.peer.storage.database import Database, set_fact
from likemind.protocol import limits

_COLUMNS = "review, imported, sources, deleted, sealed"

ERASED_TEXT = "\0"
"""Replaces an imported text that the owner has changed. It differs from theirs, so that stays an edit."""


class StoredReview(Struct, frozen=True):
    """One row of the `reviews` table."""

    current: Review | None = None
    """None after the owner deleted it."""
    imported: Review | None = None
    """The merge of all imported rows. A field in which `current` differs was edited by the owner."""
    sources: dict[str, float | None] = {}
    """The rating that each import source last gave, by source name, oldest source first."""
    deleted: Review | None = None
    """The tombstone of a deleted review, as `strip_opinion` returns it."""
    sealed: bytes | None = None
    """The row as it was before its deletion, encrypted with an undo key."""


class PrivacyRules(Struct, frozen=True):
    """A review of one of these kinds, or on one of these shelves, becomes private."""

    kinds: tuple[str, ...] = ()
    shelves: tuple[str, ...] = ()


class ItemHistory(Struct, frozen=True):
    """What the owner has said about the identity of items."""

    links: tuple[ItemLink, ...] = ()
    new_ids: dict[str, str] = {}
    """The current id of each review that an edit or a merge has moved, by its former id, oldest first."""


def strip_opinion(review: Review) -> Review:
    """Keep only the item's description, and the fields that decide whether it is published."""
    names = ("item", *DESCRIPTION_FIELDS, "private", "pending", "status")
    return Review(**{name: getattr(review, name) for name in names})


class ReviewRepository:
    """A write replaces `all`, `deleted` and `codes` with new mappings, so readers need no lock."""

    def __init__(self, database: Database, on_change: Callable[[], object] = lambda: None) -> None:
        self._database = database
        self._on_change = on_change
        self.lock = threading.RLock()
        """Hold it to read reviews and write them back."""
        self.revision = database.get_fact("revision", int) or 0
        self.decision_revision = 0
        """Increases when `rules`, `history`, `deleted` or the set of unshared reviews changes."""
        self.rules = database.get_fact("privacy_rules", PrivacyRules) or PrivacyRules()
        self.history = database.get_fact("item_history", ItemHistory) or ItemHistory()
        self.all: Mapping[str, Review] = self._load_column("review")
        self.deleted: Mapping[str, Review] = self._load_column("deleted")
        rows = database.query("SELECT item, codes, model FROM codes")
        self.codes: Mapping[str, bytes] = {item: codes for item, codes, _ in rows}
        """Empty for a text that has none."""
        self.model: str = rows[0][2] if rows else ""
        """The fingerprint of the latent model that computed `codes`."""

    def load_rows(self, items: Iterable[str] | None = None) -> dict[str, StoredReview]:
        """Return the rows that exist of `items`, or every row."""
        sql, parameters = "SELECT item, imported, sources, sealed FROM reviews", []
        if items is not None:
            sql += " WHERE item IN (SELECT value FROM json_each(?))"
            parameters.append(msgspec.json.encode(list(items)).decode())
        with self.lock:
            return {
                item: StoredReview(
                    self.all.get(item),
                    self._decode(imported, Review),
                    self._decode(sources, dict[str, float | None]) or {},
                    self.deleted.get(item),
                    sealed,
                )
                for item, imported, sources, sealed in self._database.query(sql, parameters)
            }

    def preview_rows(self, rows: Mapping[str, StoredReview]) -> dict[str, Review]:
        """Return `all` as it would be after writing `rows`."""
        reviews = _apply_changes(self.all, {item: row.current for item, row in rows.items()})
        if len(reviews) > limits.MAX_OWN_REVIEWS:
            raise InputError(f"a peer keeps at most {limits.MAX_OWN_REVIEWS:,} reviews")
        return reviews

    def write_reviews(self, reviews: Iterable[Review], rules: PrivacyRules | None = None) -> None:
        """Store the owner's edits. Each keeps its row's import history, and replaces any tombstone."""
        with self.lock:
            by_item = {review.item: review for review in reviews}
            rows = {item: StoredReview(review) for item, review in by_item.items()}
            for item, row in self.load_rows(by_item).items():
                imported = row.imported
                if row.deleted and row.deleted.status == "done" != by_item[item].status:
                    # A bookmark or a dismissal does not revoke a deletion, so imports must treat the
                    # status as an edit, and skip the item again once the bookmark is deleted.
                    imported = imported or replace(row.deleted, private=False, pending=False)
                rows[item] = StoredReview(by_item[item], imported, row.sources)
            self.write_rows(rows, rules)

    def move_review(self, old_id: str, review: Review, links: tuple[ItemLink, ...] | None = None) -> None:
        """Store `review` under its id in place of the row `old_id`, and `links` if given."""
        with self.lock:
            rows = self.load_rows([old_id, review.item])
            old_row, row = rows[old_id], rows.get(review.item, StoredReview())
            imported = row.imported or (old_row.imported and replace(old_row.imported, item=review.item))
            moves = [
                (old, review.item if new == old_id else new) for old, new in self.history.new_ids.items()
            ]
            new_ids = dict([*moves, (old_id, review.item)][-limits.MAX_LIST_ENTRIES :])
            self.write_rows(
                {
                    old_id: StoredReview(),
                    review.item: StoredReview(review, imported, old_row.sources | row.sources),
                },
                history=ItemHistory(self.history.links if links is None else links, new_ids),
            )

    def write_rows(
        self,
        rows: Mapping[str, StoredReview],
        rules: PrivacyRules | None = None,
        history: ItemHistory | None = None,
    ) -> None:
        """Replace `rows`, and `rules` and `history` if given, in one transaction. An empty row is removed."""
        if not rows and rules is None and history is None:
            return
        with self.lock:
            reviews = self.preview_rows(rows)
            changed_texts = {
                item
                for item, row in rows.items()
                if item in self.all and (row.current is None or row.current.text != self.all[item].text)
            }
            if history is not None or any(map(self._removes_description, rows.items())):
                self._database.cache_file.remove()
            with self._database.begin_transaction(erases_data=bool(changed_texts)) as connection:
                connection.executemany(
                    f"REPLACE INTO reviews (item, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)",
                    [
                        (
                            item,
                            *map(_encode, (row.current, _erase_edited_text(row), row.sources, row.deleted)),
                            row.sealed,
                        )
                        for item, row in rows.items()
                    ],
                )
                removed = [
                    [item] for item, row in rows.items() if not (row.current or row.imported or row.deleted)
                ]
                connection.executemany("DELETE FROM reviews WHERE item = ?", removed)
                connection.executemany("DELETE FROM codes WHERE item = ?", [[item] for item in changed_texts])
                set_fact(connection, "revision", self.revision + 1)
                if rules is not None:
                    set_fact(connection, "privacy_rules", rules)
                if history is not None:
                    set_fact(connection, "item_history", history)
            changes_decisions = bool(rules or history) or any(map(self._changes_decision, rows.items()))
            if changed_texts:
                self.codes = _apply_changes(self.codes, dict.fromkeys(changed_texts))
            self.deleted = _apply_changes(self.deleted, {item: row.deleted for item, row in rows.items()})
            self.all, self.rules = reviews, rules or self.rules
            self.history = history or self.history
            self.revision += 1
            self.decision_revision += changes_decisions
        self._on_change()

    def select_unencoded(self, reviews: Iterable[Review], model: str) -> list[Review]:
        """Return those of `reviews` whose text has no stored codes from `model`."""
        codes = self.codes if model == self.model else {}
        return [
            review
            for review in reviews
            if review.text
            and (review.item not in codes or self.all.get(review.item, review).text != review.text)
        ]

    def set_codes(self, model: str, encoded: Sequence[tuple[Review, bytes]]) -> None:
        """Keep the codes of the texts that have not changed since they were encoded."""
        with self.lock:
            new_codes = {
                review.item: codes
                for review, codes in encoded
                if review.item in self.all and self.all[review.item].text == review.text
            }
            # Codes can be recomputed, so a full disk must not stop a read.
            with suppress(StorageError), self._database.begin_transaction(durable=False) as connection:
                connection.execute("DELETE FROM codes WHERE model != ?", [model])
                connection.executemany(
                    "REPLACE INTO codes VALUES (?, ?, ?)",
                    [(item, model, codes) for item, codes in new_codes.items()],
                )
            self.codes, self.model = {**(self.codes if model == self.model else {}), **new_codes}, model

    def _removes_description(self, entry: tuple[str, StoredReview]) -> bool:
        item, row = entry
        return item in self.all and self.all[item].description != (row.current and row.current.description)

    def _changes_decision(self, entry: tuple[str, StoredReview]) -> bool:
        item, row = entry
        before, after = (
            None if r is None or r.is_shared else strip_opinion(r) for r in (self.all.get(item), row.current)
        )
        return before != after or row.deleted != self.deleted.get(item)

    def _load_column(self, name: str) -> dict[str, Review]:
        rows = self._database.query(f"SELECT item, {name} FROM reviews WHERE {name} NOTNULL")
        return {item: self._decode(text, Review) for item, text in rows}

    def _decode(self, text: str | None, value_type: Any) -> Any:
        try:
            return None if text is None else msgspec.json.decode(text, type=value_type)
        except msgspec.DecodeError as error:
            raise self._database.make_damage_error(error) from error


def _erase_edited_text(row: StoredReview) -> Review | None:
    """Return `row.imported` without a text that the owner has changed."""
    if row.current and row.imported and row.imported.text not in ("", row.current.text):
        return replace(row.imported, text=ERASED_TEXT)
    return row.imported


def _apply_changes[V](values: Mapping[str, V], changes: Mapping[str, V | None]) -> dict[str, V]:
    """Return a copy of `values` with `changes`, in which None removes a key."""
    return {key: value for key, value in {**values, **changes}.items() if value is not None}


def _encode(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None
