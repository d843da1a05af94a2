import numpy as np
import pytest

from likemind.peer.gossip.member import parse_trusted_member
from likemind.peer.gossip.partners import NEAREST_POOL_SIZE
from tests.support.nodes import OPEN, START, NodeNetwork, make_records


def make_node(max_cards):
    node = NodeNetwork(OPEN, max_cards=max_cards).add_node("owner")
    members = [parse_trusted_member(make_records(f"member-{index}", OPEN)) for index in range(60)]
    node.table.load_members(members, START)
    return node


def count_near_partners(node):
    """Select the partners of 50 rounds, and count those among the nearest."""
    similarities = node.table.rows["similarity"]
    near = node.table.members[similarities >= np.sort(similarities)[-NEAREST_POOL_SIZE]]
    keys = {member.card.author for member in near}
    return sum(contact.key in keys for _ in range(50) for contact in node.partners.select_for_round(False))


@pytest.mark.parametrize(("max_cards", "is_searching"), [(100, True), (1000, False)])
def test_both_partners_are_near_only_once_the_table_is_large(max_cards, is_searching):
    assert (85 < count_near_partners(make_node(max_cards)) < 100) == is_searching


def test_the_second_partner_is_random_again_once_the_nearest_were_called():
    node = make_node(100)
    for member in node.table.members:
        node.partners.record_call(member.card.contact, True, START)
    assert count_near_partners(node) < 70
