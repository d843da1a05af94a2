"""msgspec stores a struct under its field names, so a rename without a migration drops stored data."""

import msgspec
import pytest

from likemind.peer.gossip.card_issuer import CardHistory
from likemind.peer.items.review import Review
from likemind.peer.storage.account import Account
from likemind.peer.storage.contact_log import ContactLog, MemberContact
from likemind.peer.storage.decision_file import SavedDecisions
from likemind.peer.storage.listener import ListenerSettings
from likemind.peer.storage.reviews import ItemHistory, PrivacyRules, StoredReview
from likemind.peer.storage.visits import ItemHashes, SeenItems, VisitTimes

STORED_NAMES = {
    Account: "seed tls_key certificate invite state addresses withheld blocked friends",
    CardHistory: "seqs item_hashes keyword_hashes tombstones inherited withdrawal_seqs withdrawal_seq "
    "receipts has_conflict resumed_ms",
    ContactLog: "reached last_answer told_seq last_caller last_failure clock_offset members relay_failure "
    "mailbox",
    ItemHashes: "version data",
    ItemHistory: "links new_ids",
    ListenerSettings: "listen advertise configured",
    MemberContact: "last_heard carrier failure failure_code",
    PrivacyRules: "kinds shelves",
    Review: "item user rating text date criteria private pending status kind title creator year "
    "aliases shelves",
    SavedDecisions: "saved_at account rules unshared deleted membership history",
    SeenItems: "previous current",
    VisitTimes: "previous current",
    StoredReview: "current imported sources deleted sealed",
}


@pytest.mark.parametrize("struct_type", STORED_NAMES)
def test_no_stored_field_is_renamed_or_removed(struct_type):
    names = {field.encode_name for field in msgspec.structs.fields(struct_type)}
    assert set(STORED_NAMES[struct_type].split()) - names == set()
