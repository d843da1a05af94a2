"""Backs up and restores a whole peer as one file: its identity, reviews, settings and held records."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from likemind.peer.errors import HomeError, InputError
from likemind.peer.items.review import Review
from likemind.peer.services.deletion import make_placeholder, make_tombstone
from likemind.peer.storage.account import Account, load_account, reset_account
from likemind.peer.storage.database import Database, set_fact
from likemind.peer.storage.decision_file import SavedDecisions, read_decisions, write_decisions
from likemind.peer.storage.home import Home, replace_atomically, write_private_file
from likemind.peer.storage.reviews import ItemHistory, PrivacyRules, ReviewRepository, StoredReview
from likemind.protocol.records import Card, Records


def create_backup(home: Home, target: Path) -> None:
    """Takes no lock and writes nothing to `home`: SQLite reads one consistent state, even under a daemon."""
    home.require_peer()
    if target.exists():
        raise InputError(f"{target} exists already: a backup never overwrites")
    if not target.parent.is_dir():
        raise InputError(f"there is no directory {target.parent}")
    with closing(Database(home.database, read_only=True)) as database, replace_atomically(target) as path:
        database.check_integrity()
        database.copy_to(path)
        with closing(Database(path)) as copy, copy.begin_transaction() as connection:
            connection.execute("UPDATE reviews SET sealed = NULL WHERE sealed NOTNULL")
            set_fact(connection, "settings", home.read_settings())


def restore_backup(home: Home, source: Path) -> None:
    """Restore `source`, with the decisions that `home` has recorded since.

    The restored peer is paused, because the backup may hold reviews that were withdrawn in another home.
    """
    if not source.is_file():
        raise InputError(f"there is no file {source}")
    with home.lock():
        if home.database.exists():
            raise HomeError(f"{home.database} exists already: move it away, and restore to this home again")
        # SQLite would replay an earlier database's log into the restored one.
        if (log_path := Path(f"{home.database}-wal")).exists():
            raise HomeError(f"{log_path} belongs to an earlier database: move it away with that")
        decisions = read_decisions(home)
        home.cache_file.unlink(missing_ok=True)
        with replace_atomically(home.database) as temporary_path:
            shutil.copyfile(source, temporary_path)
            try:
                with closing(Database(temporary_path)) as database:
                    _prepare_database(home, database, decisions)
            except HomeError as error:
                cause = str(error).replace(str(temporary_path), str(source)).partition(" and was left")[0]
                raise InputError(f"cannot restore: {cause}") from None
            home.get_token()


def _prepare_database(home: Home, database: Database, decisions: SavedDecisions | None) -> None:
    backed_up, repository = load_account(database), ReviewRepository(database)
    if (own_records := database.get_fact("own", Records)) is None:
        raise database.make_damage_error("it has no card")
    account, card = replace(backed_up, state="paused"), own_records.card.parse(Card)
    if decisions:
        account = _merge_account(account, decisions.account, decisions.saved_at >= card.issued)
        _apply_review_decisions(repository, decisions)
    with database.begin_transaction() as connection:
        if account.invite.network == backed_up.invite.network:
            set_fact(connection, "account", account)
        else:
            reset_account(connection, account, card.seq)
        if decisions and decisions.account.invite.network == account.invite.network:
            connection.executemany("INSERT OR IGNORE INTO membership VALUES (?, ?)", decisions.membership)
    write_decisions(home, database, account, repository)
    if not home.settings.exists():
        write_private_file(home.settings, database.get_fact("settings", bytes) or b"")


def _merge_account(restored: Account, saved: Account, is_saved_newer: bool) -> Account:
    if saved.seed == restored.seed and is_saved_newer:
        return replace(saved, state="left" if saved.state == "left" else "paused")
    blocked = {*restored.blocked, *saved.blocked}
    return replace(
        restored,
        withheld=tuple(sorted({*restored.withheld, *saved.withheld})),
        blocked=tuple(sorted(blocked)),
        friends=tuple(friend for friend in restored.friends if friend not in blocked),
    )


def _apply_review_decisions(repository: ReviewRepository, decisions: SavedDecisions) -> None:
    """Only restrict: a review that is private in the backup stays private."""
    stored = repository.load_rows()
    former_ids = defaultdict(list)
    for old_id, new_id in decisions.history.new_ids.items():
        if old_id in stored:
            former_ids[new_id].append(old_id)

    def add_former_ids(reviews: Iterable[Review]) -> list[Review]:
        """The backup may hold a review under the id that it had before an edit or a merge."""
        return [replace(r, item=item) for r in reviews for item in (*former_ids.get(r.item, ()), r.item)]

    rows = {
        review.item: make_tombstone(stored.get(review.item, StoredReview()), review)
        for review in add_former_ids(decisions.deleted)
    }
    for review in add_former_ids(decisions.unshared):
        row = stored.get(review.item)
        if row and row.current:
            is_private = review.private or row.current.private
            status = row.current.status if review.status == "done" else review.status
            current = replace(
                row.current, private=is_private, pending=review.pending and not is_private, status=status
            )
            rows[review.item] = replace(row, current=current)
        elif review.private:
            rows[review.item] = make_placeholder(review)
    old_rules, new_rules = repository.rules, decisions.rules
    kinds, shelves = {*old_rules.kinds, *new_rules.kinds}, {*old_rules.shelves, *new_rules.shelves}
    saved, restored = decisions.history, repository.history
    history = ItemHistory(saved.links or restored.links, saved.new_ids or restored.new_ids)
    repository.write_rows(rows, PrivacyRules(tuple(sorted(kinds)), tuple(sorted(shelves))), history)
