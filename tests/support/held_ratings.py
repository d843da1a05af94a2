"""Gives an open peer a member's ratings, without a network."""

import time
from dataclasses import replace

from likemind.peer.gossip.member import parse_trusted_member
from likemind.protocol.records import Rating
from tests.support.items import make_book
from tests.support.nodes import make_identity, make_publication


def receive_titles(peer, titles, last_seq):
    publication = replace(make_publication("ann"), ratings=tuple(Rating(make_book(t), 500) for t in titles))
    records = publication.issue_records(
        make_identity("ann"), peer.account.invite.network, last_seq, time.time()
    )
    with peer.persistent_node.acquire() as (node, now):
        node.table.insert_members([parse_trusted_member(records)], "ann", now)
