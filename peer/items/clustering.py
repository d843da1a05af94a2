"""Groups descriptions into works, by merging along the strongest evidence first."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from operator import attrgetter

from likemind.peer.items.comparison import Evidence, compare_works, get_year_gap, have_unrelated_descriptions
from likemind.peer.items.item_link import ItemLink
from likemind.peer.items.work import Work, parse_work
from likemind.protocol.item import Item

# These two bound the comparisons per description, however many others share its keys.
COMPARISON_WINDOW = 16
MAX_COMPARED_NODES = 8


@dataclass(eq=False, slots=True)
class Node:
    """One description, and who holds it."""

    work: Work
    holders: int = 0
    """A bit mask. Two descriptions of one holder merge only on `Evidence.FIRM`."""
    is_stored: bool = False
    """It is one of the owner's stored items. Two of those never merge."""
    is_imported: bool = False
    """A site wrote it for the owner. `Evidence.LIKELY` merges two of those only if their ids are equal."""
    cluster: list[Node] = field(default_factory=list)
    """The nodes of the same work, this one included: the stored one first, then by number of holders."""

    def __post_init__(self) -> None:
        self.cluster = [self]


type NodePair = tuple[Node, Node]


def cluster_nodes(nodes: Iterable[Node], links: Collection[ItemLink] = ()) -> None:
    """Set `cluster` of each node, independently of the order of `nodes`. `links` override the rules.

    A cluster can also contain nodes without holders, which stand for the descriptions in `links`.
    """
    nodes = list(nodes)
    nodes_by_item = (
        {node.work.item: node for node in sorted(nodes, key=rank_node, reverse=True)} if links else {}
    )

    def get_node(item: Item) -> Node:
        if item not in nodes_by_item:
            nodes.append(nodes_by_item.setdefault(item, Node(parse_work(item))))
        return nodes_by_item[item]

    same = [(get_node(link.first), get_node(link.second)) for link in links if link.is_same]
    merger = _ClusterMerger(
        (get_node(link.first), get_node(link.second)) for link in links if not link.is_same
    )
    ambiguous_pairs = []
    for evidence, first, second in merger.find_edges(nodes):
        if evidence is Evidence.TITLE_ONLY:
            ambiguous_pairs.append((first, second))
        else:
            merger.merge_clusters(first, second)
    merger.merge_unambiguous(ambiguous_pairs)
    # Last, because a conflict inside a cluster would keep other descriptions of either side out of it.
    for first, second in same:
        merger.merge_clusters(first, second, is_forced=True)


class _ClusterMerger:
    def __init__(self, different: Iterable[NodePair]) -> None:
        self._different: defaultdict[Node, list[Node]] = defaultdict(list)
        for first, second in different:
            self._different[first].append(second)
            self._different[second].append(first)

    def find_edges(self, nodes: Iterable[Node]) -> list[tuple[Evidence, Node, Node]]:
        """Return the pairs with enough evidence to merge, strongest first."""
        edges = []
        for first, second in dict.fromkeys(_generate_candidate_pairs(nodes)):
            evidence = _compare_nodes(first, second)
            is_rejected = (
                evidence is Evidence.LIKELY
                and first.is_imported
                and second.is_imported
                and first.work.item.id != second.work.item.id
            )
            if evidence >= Evidence.TITLE_ONLY and not is_rejected:
                edges.append((evidence, first, second))
        return sorted(edges, key=_rank_edge)

    def merge_clusters(self, first: Node, second: Node, *, is_forced: bool = False) -> None:
        if first.cluster is second.cluster or self._is_forbidden(first, second):
            return
        if is_forced or not self._has_conflict(first, second):
            smaller, larger = sorted((first.cluster, second.cluster), key=len)
            for node in smaller:
                node.cluster = larger
                insort(larger, node, key=rank_node)

    def merge_unambiguous(self, pairs: Sequence[NodePair]) -> None:
        """Merge each pair of clusters of which neither has another candidate."""
        pairs = [
            (first, second)
            for first, second in pairs
            if first.cluster is not second.cluster and not self._has_conflict(first, second)
        ]
        candidates: defaultdict[Node, set[Node]] = defaultdict(set)
        for first, second in pairs:
            candidates[first].add(second.cluster[0])
            candidates[second].add(first.cluster[0])
        for first, second in pairs:
            if len(candidates[min(first, second, key=_count_attributes)]) == 1:
                self.merge_clusters(first, second)

    def _is_forbidden(self, first: Node, second: Node) -> bool:
        if first.cluster[0].is_stored and second.cluster[0].is_stored:
            return True
        smaller, larger = sorted((first.cluster, second.cluster), key=len)
        return bool(self._different) and any(
            other.cluster is larger for node in smaller for other in self._different.get(node, ())
        )

    def _has_conflict(self, first: Node, second: Node) -> bool:
        """Return True if a conflict between the two clusters has as many holders as the link.

        One member's description therefore cannot bridge two works that conflict, nor split a work on
        which several members agree.
        """
        if len(first.cluster) == len(second.cluster) == 1:
            return False
        link_weight = _get_weight(first, second)
        return any(
            _get_weight(one, other) >= link_weight and _compare_nodes(one, other) is Evidence.CONFLICT
            for one, other in product(first.cluster[:MAX_COMPARED_NODES], second.cluster[:MAX_COMPARED_NODES])
        )


def _compare_nodes(first: Node, second: Node) -> Evidence:
    evidence = compare_works(first.work, second.work)
    if not first.holders & second.holders:
        return evidence
    # An identifier that was copied to the wrong row must not cost its holder a rating.
    is_miscopied = evidence is Evidence.IDENTIFIER and have_unrelated_descriptions(first.work, second.work)
    return Evidence.CONFLICT if evidence < Evidence.FIRM or is_miscopied else evidence


def _generate_candidate_pairs(nodes: Iterable[Node]) -> Iterator[NodePair]:
    """Yield the pairs that share an index key and lie within `COMPARISON_WINDOW` in sorted order."""
    nodes_by_key: defaultdict[int, list[Node]] = defaultdict(list)
    for node in sorted(nodes, key=attrgetter("work.sort_key")):
        for key in node.work.index_keys:
            nodes_by_key[key].append(node)
    for bucket in [bucket for bucket in nodes_by_key.values() if len(bucket) > 1]:
        for index in range(1, len(bucket)):
            for other in bucket[max(0, index - COMPARISON_WINDOW) : index]:
                yield other, bucket[index]


def rank_node(node: Node) -> tuple[bool, int, bool, str]:
    """Return a sort key that puts the node that best represents a work first."""
    return not node.is_stored, -node.holders.bit_count(), bool(node.work.item.aliases), node.work.sort_key


def _rank_edge(edge: tuple[Evidence, Node, Node]) -> tuple[object, ...]:
    """Return a sort key: the strongest evidence, then the closest descriptions, then the most holders."""
    evidence, first, second = edge
    one, other = first.work.item, second.work.item
    year_gap = get_year_gap(first.work, second.work)
    equal_count = (one.title == other.title) + (one.creator == other.creator) + (one.id == other.id)
    distance = 0.5 if year_gap is None else year_gap
    return (
        -evidence,
        distance,
        -equal_count,
        -_get_weight(first, second),
        first.work.sort_key,
        second.work.sort_key,
    )


def _get_weight(first: Node, second: Node) -> int:
    return min(first.holders.bit_count(), second.holders.bit_count()) or 1


def _count_attributes(node: Node) -> int:
    item = node.work.item
    subtitle = node.work.title.subtitle if node.work.title else ""
    return sum(map(bool, (item.kind, item.creator, item.year, subtitle)))
