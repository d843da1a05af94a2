"""The rules for writing the owner's reviews. Each write reads and stores under the repository's lock."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict, replace

from likemind.peer.errors import InputError, NotFoundError
from likemind.peer.items.review import DESCRIPTION_FIELDS, Review, parse_review
from likemind.peer.services.deletion import delete_review
from likemind.peer.services.state import PeerState
from likemind.protocol.item import Item

if TYPE_CHECKING:
    from likemind.peer.services.local_view import LocalView

type ReviewValues = Mapping[str, Any]
"""Some of a review's fields, by name."""


class ReviewService:
    def __init__(self, state: PeerState, build_local_view: Callable[[], LocalView]) -> None:
        self._state = state
        self._build_local_view = build_local_view
        self._repository = state.review_repository

    @property
    def all(self) -> Mapping[str, Review]:
        """An immutable snapshot of the reviews, by item id."""
        return self._repository.all

    @property
    def revision(self) -> int:
        """Increases with each write."""
        return self._repository.revision

    def get_current_id(self, item: str) -> str:
        """Follow a review that was moved from the id `item`, unless another item has that id now."""
        new_id = self._repository.history.new_ids.get(item)
        if new_id is None or item in self.all or item in self._repository.deleted:
            return item
        is_held = any(
            item.encode() in member.records.ratings.payload
            and item in {one.id for one in member.parse_items()}
            for member in self._state.snapshot.members
            if member.records.ratings
        )
        return item if is_held else new_id

    def get_review(self, item: str) -> Review:
        if (review := self.all.get(self.get_current_id(item))) is None:
            raise NotFoundError(f"there is no review of {item!r}")
        return review

    def put_reviews(self, reviews: Iterable[Review], *, approved_items: Container[str] = ()) -> list[Review]:
        """Store complete reviews in one transaction, subject to the owner's earlier decisions and rules.

        For `approved_items`, the owner has just chosen whether to share, which overrides those.
        """
        from likemind.peer.services.decisions import DecisionIndex, hold_duplicates

        repository = self._repository
        with repository.lock:
            decisions = DecisionIndex.from_private_reviews(repository)
            results = []
            for review in reviews:
                review = replace(review, user=None, pending=review.pending and not review.private)
                if review.item not in approved_items:
                    review = decisions.apply_decisions(self.all.get(review.item), review)[0]
                results.append(review)
            merged = {**self.all, **{review.item: review for review in results}}
            newly_private = [
                r for r in results if r.private and not getattr(self.all.get(r.item), "private", False)
            ]
            others = (review for item, review in merged.items() if item not in approved_items)
            repository.write_reviews([*results, *hold_duplicates(newly_private, others, repository.history)])
            return [self.all[review.item] for review in results]

    def delete_review(self, item: str) -> None:
        delete_review(self._state, self.get_current_id(item))

    def replace_reviews(self, entries: Collection[ReviewValues]) -> list[Review]:
        """Replace each entry's review. Its marks, shelves and description are kept unless given."""
        return self._replace_reviews(
            [
                {**fields, "item": self.get_current_id(fields["item"])} if "item" in fields else fields
                for fields in entries
            ]
        )

    def _replace_reviews(self, entries: Collection[ReviewValues]) -> list[Review]:
        items: set[str] = set()
        for index, fields in enumerate(entries):
            if "item" not in fields or fields["item"] in items:
                raise InputError(f"`reviews[{index}]` needs an `item` of its own")
            items.add(fields["item"])
        descriptions = self._get_neighbour_descriptions(items - self.all.keys())
        with self._repository.lock:
            reviews = [
                parse_review({**self._get_defaults(fields, descriptions), **fields}) for fields in entries
            ]
            previous = self.all
            reviews = self.put_reviews(reviews, approved_items={f["item"] for f in entries if "private" in f})
            return [self._update_title_id(previous.get(review.item), review) for review in reviews]

    def add_review(self, fields: ReviewValues) -> Review:
        """Add a review by `item` or by `title`. An item that is not yet done keeps its non-empty fields."""
        with self._repository.lock:
            fields = {"item": fields.get("item") or self._resolve_title(fields), **fields}
            if existing := self.all.get(fields["item"]):
                if existing.status == "done":
                    name = existing.title or existing.item
                    raise InputError(f"there is a review of {name!r} already: edit {existing.item}")
                non_empty = {name: value for name, value in fields.items() if value}
                fields = asdict(existing) | {"status": "done"} | non_empty
            # A form sends `private: false` by default, so it does not override an earlier decision.
            fields = {name: value for name, value in fields.items() if name != "private" or value}
            return self._replace_reviews([fields])[0]

    def update_review(self, item: str, fields: ReviewValues) -> Review:
        """Change only `fields`."""
        with self._repository.lock:
            previous = self.get_review(item)
            review = parse_review({**asdict(previous), **fields, "item": previous.item})
            [review] = self.put_reviews([review], approved_items=[review.item] if "private" in fields else [])
            return self._update_title_id(previous, review)

    def _resolve_title(self, fields: ReviewValues) -> str:
        """Return the id that an import would give the item that `fields` describe."""
        from likemind.peer.items.deduplication import assign_item_ids
        from likemind.peer.items.item_ids import make_title_id
        from likemind.peer.items.match_table import find_related_ids
        from likemind.peer.items.work_index import WorkIndex

        kind, title, creator, year = (fields.get(name) for name in ("kind", "title", "creator", "year"))
        if not title or not title.strip():
            raise InputError("a review needs a title or an item id")
        description = parse_review({**fields, "item": make_title_id(kind, title, creator, year)}).description
        deleted_items = [review.description for review in self._repository.deleted.values()]
        links = self._repository.history.links
        seeds = [description, *deleted_items, *(item for link in links for item in (link.first, link.second))]
        related_ids = find_related_ids(self._build_local_view().matcher.table, seeds)
        own_items = [review.description for review in self.all.values() if review.item in related_ids]
        item = assign_item_ids([description], typed=[*own_items, *deleted_items], links=links)[description]
        is_title_only = item not in self.all and not creator and year is None
        if is_title_only and (matches := WorkIndex(own_items).find_matches(description)):
            raise InputError(
                f"you have {title!r} already: edit {matches[0].id}, or give the other's author or year"
            )
        return item

    def _get_defaults(self, fields: ReviewValues, descriptions: Mapping[str, Item]) -> ReviewValues:
        if existing := self.all.get(fields["item"]):
            names = (*DESCRIPTION_FIELDS, "private", "pending", "shelves")
            return {name: getattr(existing, name) for name in names}
        if deleted := self._repository.deleted.get(fields["item"]):
            return {name: getattr(deleted, name) for name in (*DESCRIPTION_FIELDS, "private")}
        description = descriptions.get(fields["item"]) or Item(fields["item"])
        has_same_title = fields.get("title", description.title) == description.title
        return {name: getattr(description, name) for name in DESCRIPTION_FIELDS if has_same_title}

    def _get_neighbour_descriptions(self, items: set[str]) -> dict[str, Item]:
        if not items or not self._state.snapshot.rated_members:
            return {}
        matcher = self._build_local_view().matcher
        return {item: variant[1].item for item in items if (variant := matcher.find_variant(item))}

    def _update_title_id(self, previous: Review | None, review: Review) -> Review:
        """Move `review` to a new title id if the edit from `previous` changed what its id derives from."""
        from likemind.peer.items.item_ids import claim_unused_id, is_title_id, make_title_id

        if not (previous and previous.title and review.title and is_title_id(review.item)):
            return review
        old_id, new_id = (make_title_id(r.kind, r.title or "", r.creator, r.year) for r in (previous, review))
        if new_id in (old_id, review.item):
            return review
        new_id = claim_unused_id(
            replace(review.description, id=new_id), {*self.all, *self._repository.deleted}
        )
        self._repository.move_review(review.item, replace(review, item=new_id))
        return self.all[new_id]
