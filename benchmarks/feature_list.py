"""The features that `benchmarks.features` times, each as an API operation and as a command."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from likemind.peer.embedding import Client

_NEW_ITEM_COUNT = 160


class Request:
    def __init__(self, command: str | None, operation_id: str | None, /, **arguments: Any) -> None:
        """`command` is a command line, in which `{NAME}` is one of `arguments` or a field of their body."""
        self.operation_id, self.arguments = operation_id, arguments
        body = arguments.get("body")
        values = arguments | (body if isinstance(body, dict) else {})
        self.command = [word.format_map(values) for word in (command or "").split()]


class FeatureList:
    """Chooses arguments from the home of `client`. A write gets new ones on each call."""

    def __init__(self, client: Client, scratch_directory: Path) -> None:
        self._call = call = client.call
        self._export_file = scratch_directory / "export.jsonl"
        self._export_file.write_bytes(call("export_reviews"))
        self._backup_files = (scratch_directory / f"{number}.backup" for number in itertools.count())
        self._numbers = itertools.count()
        self._members = [one.peer for one in call("list_neighbours").neighbours if one.ratings]
        self._removable_members = (
            one.peer
            for one in call("list_members").members
            if one.peer not in self._members and not one.owner
        )
        items = [entry.item for entry in call("recommend_items", n=_NEW_ITEM_COUNT).items]
        self._details = call("get_item", item=items[0])
        self._new_items = iter(items[1:])
        self._ratings = itertools.cycle([5, 3, 4])
        reviews = call("list_reviews", status="done", n=1000).reviews
        self._own_items = (review.item for review in reviews if not review.pending and not review.private)
        self._pending_items = (review.item for review in call("list_pending_reviews").reviews)
        call("clear_news")

    def rate_item(self) -> None:
        """Rate an item that is new to the owner: the write before each first call."""
        self._call("put_review", item=next(self._new_items), body={"rating": next(self._ratings)})

    def list_features(self) -> dict[str, Callable[[], Request]]:
        return {
            name: (lambda r=request: r) for name, request in self._list_reads().items()
        } | self._list_writes()

    def _list_reads(self) -> dict[str, Request]:
        item, member, export = self._details.item, self._members[0], self._export_file
        return {
            "Recommend": Request("recommend", "recommend_items"),
            "... discover": Request("recommend --discover", "recommend_items", discover=True),
            "... filtered": Request(
                "recommend --kind {kind} --min-year {min_year}", "recommend_items", kind="book", min_year=2000
            ),
            "... by creator": Request(
                "recommend --creator {creator}", "recommend_items", creator=self._details.creator
            ),
            "... obscure": Request("recommend --obscurity {obscurity}", "recommend_items", obscurity=0.5),
            "... wanted": Request("recommend --wanted", "recommend_items", wanted=True),
            "... like an item": Request("recommend --like {like}", "recommend_items", like=item),
            "... with two members": Request(
                "recommend --with {member[0]} {member[1]}", "recommend_items", member=self._members[:2]
            ),
            "... in rows": Request(None, "recommend_rows", n=6),
            "... without private items": Request(None, "recommend_items", hide_private=True),
            "Predict, with reasons": Request("predict {item}", "predict_rating", item=item),
            "Kinds": Request(None, "list_kinds"),
            "Search": Request("search {q}", "search_items", q="the", n=20),
            "... with a typo": Request("search {q}", "search_items", q="nubmer", n=20),
            "An item": Request("item {item}", "get_item", item=item),
            "Item links": Request("item-links", "list_item_links"),
            "Reviews": Request("reviews", "list_reviews", n=50),
            "... searched": Request("reviews {q}", "list_reviews", q="story", n=50),
            "A review": Request("review {item}", "get_review", item=next(self._own_items)),
            "Deleted reviews": Request("deleted", "list_deleted_reviews"),
            "Criteria": Request("criteria", "list_criteria"),
            "Pending reviews": Request("pending", "list_pending_reviews", n=50),
            "Privacy rules": Request("private", "list_privacy_rules"),
            "What is shared": Request("shared", "get_published_records"),
            "Neighbours": Request("neighbours", "list_neighbours"),
            "Keyword matches": Request("neighbours {neighbour}", "match_keywords", neighbour=member),
            "Taste": Request("taste {neighbour}", "compare_taste", neighbour=member),
            "News": Request("news", "list_news"),
            "Record a visit": Request(None, "record_visit"),
            "Members": Request("members", "list_members"),
            "Invites": Request("invites", "list_invites"),
            "Status": Request("status", "get_status"),
            "Doctor": Request("doctor --json", "diagnose_peer"),
            "Export": Request("export", "export_reviews"),
            "Import preview": Request(
                f"import {export} --preview", "preview_import", body=export.read_bytes()
            ),
        }

    def _list_writes(self) -> dict[str, Callable[[], Request]]:
        def make_name() -> str:
            return f"name{next(self._numbers)}"

        def edit_review(options: str, **fields: object) -> Request:
            return Request(
                f"review {{item}} {options}", "update_review", item=next(self._own_items), body=fields
            )

        def add_review(options: str, **fields: object) -> Request:
            return Request(
                f"review {{item}} {options}", "put_review", item=next(self._new_items), body=fields
            )

        def undo_deletion() -> Request:
            self._call("delete_review", item=(item := next(self._own_items)))
            return Request("delete {item} --undo", "undo_deletion", item=item)

        def link_items() -> Request:
            body = {"first": next(self._new_items), "second": next(self._new_items), "is_same": True}
            return Request("same-item {first} {second}", "link_items", body=body)

        return {
            "Rate": lambda: add_review("--rating {rating}", rating=4),
            "Dismiss": lambda: add_review("--status {status}", status="dismissed"),
            "Add by title": lambda: Request(
                "review --title {title} --kind {kind}",
                "add_review",
                body={"title": make_name(), "kind": "book"},
            ),
            "Edit a text": lambda: edit_review("--text {text}", text=f"A fine story about {make_name()}."),
            "Make private": lambda: edit_review("--private", private=True),
            "Delete": lambda: Request("delete {item}", "delete_review", item=next(self._own_items)),
            "Undo a deletion": undo_deletion,
            "Merge two items": link_items,
            "Approve": lambda: Request(
                "pending --share --item {items[0]}",
                "decide_pending_reviews",
                body={"decision": "share", "items": [next(self._pending_items)]},
            ),
            "Add a privacy rule": lambda: Request(
                "private --shelf {name}", "add_privacy_rule", field="shelves", name=make_name()
            ),
            "Withhold": lambda: Request("withhold {keyword}", "withhold_keyword", keyword=make_name()),
            "Invite": lambda: Request("invite", "create_invite", body={}),
            "Block": lambda: Request(
                "block {neighbour}", "block_peer", neighbour=next(self._removable_members)
            ),
            "Remove": lambda: Request(
                "remove {member} --yes", "remove_member", member=next(self._removable_members)
            ),
            "Create a token": lambda: Request(
                "token create {name} --scope write",
                "create_token",
                body={"name": make_name(), "scopes": ["write"]},
            ),
            "Back up": lambda: Request(f"backup {next(self._backup_files)}", None),
        }
