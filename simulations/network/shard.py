"""Some of a network's peers, and the messages on their way to them. Time moves in lockstep ticks."""

import random
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import msgspec
from threadpoolctl import threadpool_limits

from likemind.peer.gossip.node import Call, GossipNode
from likemind.peer.gossip.similarity_cache import SimilarityCache
from likemind.peer.gossip.strategy import RetentionStrategy
from likemind.peer.gossip.verifier import verify_records
from likemind.peer.services.local_view import LocalView
from likemind.protocol import limits
from likemind.protocol.errors import ProtocolError
from likemind.protocol.identity import Identity
from likemind.protocol.records import Records
from likemind.simulations.network.fault_schedule import TICKS_PER_ROUND, FaultSchedule
from likemind.simulations.network.plan import Plan
from likemind.simulations.network.random_gossip import RandomPartnerSelector, RandomStrategy
from likemind.simulations.network.recall import TrueNeighbours, find_true_neighbours
from likemind.simulations.network.rounds import PeerActivity, PeerCounters
from likemind.simulations.network.simulated_members import EPOCH, SimulatedMember, get_publisher


class MessageKind(IntEnum):
    REQUEST = 0
    REPLY = 1
    FAILURE = 2


class SimulatedMessage(NamedTuple):
    """Messages are delivered in the sort order of these fields."""

    due: int
    recipient: int
    kind: MessageKind
    sender: int
    call: int
    """The caller's number for it."""
    deadline: int
    data: bytes = b""


_decode_batch = msgspec.msgpack.Decoder(list[SimulatedMessage]).decode


@dataclass(frozen=True)
class ShardAssignment:
    plan: Plan
    members: Sequence[SimulatedMember]
    numbers: Mapping[bytes, int]
    """Of every peer in the network, by key. It stands for addresses and routing; no node sees it."""
    records: Sequence[Records]
    """Of every peer, by number. They give the true neighbours; no node sees them."""
    shard_count: int
    """A peer's shard is its number modulo this."""
    cache: Callable[[], SimilarityCache]


class _SimulatedPeer:
    def __init__(self, member: SimulatedMember, plan: Plan, cache: SimilarityCache) -> None:
        identity, rng = Identity(member.seed), random.Random(member.seed + b"node")
        strategy = RetentionStrategy.from_settings(identity, plan.settings)
        owner = verify_records(member.records, member.invite.network, EPOCH)
        self.node = node = GossipNode(identity, member.invite, owner, cache, strategy, rng)
        if plan.gossip == "random":
            node.table.strategy = RandomStrategy(**vars(strategy), rng=rng)
            node.partners = RandomPartnerSelector(node.table, member.invite.contacts, rng)
        self.member = member
        self.number = member.number
        self.fault_rng = random.Random(member.seed + b"faults")
        self.calls: dict[int, Call] = {}
        self.call_count = 0
        self.rounds_waited = 0
        self.counters = PeerCounters()
        self.previous_counters = PeerCounters()


class Shard:
    def __init__(self, assignment: ShardAssignment) -> None:
        self._plan, self._numbers = assignment.plan, assignment.numbers
        self._shard_count = assignment.shard_count
        network = assignment.members[0].invite.network
        self._members = [verify_records(records, network, EPOCH) for records in assignment.records]
        self._true_neighbours: dict[int, TrueNeighbours] = {}
        self._scenario = self._plan.scenario
        self._faults = FaultSchedule(self._plan, len(self._numbers))
        self._tick_seconds = self._plan.settings.interval / TICKS_PER_ROUND
        self._cache = cache = assignment.cache()
        self._peers = {
            member.number: _SimulatedPeer(member, self._plan, cache) for member in assignment.members
        }
        self._peers_by_phase: defaultdict[int, list[_SimulatedPeer]] = defaultdict(list)
        for peer in self._peers.values():
            self._peers_by_phase[self._faults.phase[peer.number]].append(peer)
        self._inboxes: defaultdict[int, list[SimulatedMessage]] = defaultdict(list)
        self._outbox: list[SimulatedMessage] = []
        self._online: list[bool] = []
        self._tick = -1

    def add_true_neighbours(self, sample: Iterable[int]) -> None:
        """Measure recall from now on for this shard's peers among the numbers in `sample`."""
        own_sample = [number for number in sample if number in self._peers]
        self._true_neighbours |= find_true_neighbours(self._members, own_sample, self._cache)

    def run_tick(self, *inbound: bytes) -> list[bytes]:
        """Run the next tick. Takes a batch of messages from each shard, and returns one for each.

        A batch is encoded here, so that the calling process only has to pass its bytes on.
        """
        self._tick += 1
        round_, phase = divmod(self._tick, TICKS_PER_ROUND)
        if phase == 0:
            self._online = self._faults.get_online_flags(round_)
        for message in chain.from_iterable(map(_decode_batch, inbound)):
            self._inboxes[message.due].append(message)
        now = EPOCH + self._tick * self._tick_seconds
        for message in sorted(self._inboxes.pop(self._tick, ())):
            handle = self._handle_request if message.kind == MessageKind.REQUEST else self._handle_reply
            handle(self._peers[message.recipient], message, now)
        for peer in self._peers_by_phase[phase]:
            self._start_round(peer, now)
        outbound: list[list[SimulatedMessage]] = [[] for _ in range(self._shard_count)]
        for message in self._outbox:
            outbound[message.recipient % self._shard_count].append(message)
        self._outbox.clear()
        return [msgspec.msgpack.encode(messages) for messages in outbound]

    def close_round(self) -> list[PeerActivity]:
        has_joined = self._faults.has_joined(self._tick // TICKS_PER_ROUND)
        activities = []
        for number, peer in self._peers.items():
            totals, table = peer.counters, peer.node.table
            totals.exchanges, totals.admitted = peer.node.exchange_count, table.insert_count
            nearest = self._true_neighbours.get(number) if has_joined[number] else None
            activities.append(
                PeerActivity.from_table(totals.subtract(peer.previous_counters), table, nearest)
            )
            peer.previous_counters = copy(totals)
        return activities

    def inspect_peers[T](
        self, function: Callable[[str, LocalView], T], users: Container[str]
    ) -> dict[str, T]:
        model = get_publisher(self._plan.settings).latent_summary
        results = {}
        # As on a worker: more threads would sum in another order, and gain nothing on matrices this small.
        with threadpool_limits(1):
            for peer in self._peers.values():
                if (member := peer.member).user in users:
                    view = LocalView(
                        peer.node.table.take_snapshot(),
                        member.reviews,
                        member.codes,
                        model.fingerprint,
                        criteria=model.criteria,
                    )
                    results[member.user] = function(member.user, view)
        return results

    def _start_round(self, peer: _SimulatedPeer, now: float) -> None:
        """As a daemon does: once its last round is over, and after the node's backoff."""
        peer.rounds_waited += 1
        if self._online[peer.number] and not peer.calls and peer.rounds_waited >= peer.node.backoff_intervals:
            peer.rounds_waited = 0
            for call in peer.node.start_round(now):
                self._send_request(peer, call)

    def _send_request(self, peer: _SimulatedPeer, call: Call) -> None:
        peer.call_count += 1
        peer.calls[peer.call_count] = call
        deadline = self._tick + self._convert_to_ticks(limits.MESSAGE_SECONDS)
        self._send_message(
            peer, self._numbers[call.contact.key], MessageKind.REQUEST, peer.call_count, deadline, call.data
        )

    def _handle_request(self, peer: _SimulatedPeer, request: SimulatedMessage, now: float) -> None:
        if not (
            self._online[peer.number]
            and self._faults.accepts_calls[peer.number]
            and not self._faults.are_partitioned(peer.number, request.sender, self._tick // TICKS_PER_ROUND)
        ):
            return self._schedule_failure(request, self._convert_to_ticks(limits.CONNECT_SECONDS))
        peer.counters.received += len(request.data)
        peer.counters.requests += 1
        try:
            reply = peer.node.handle_request(request.data, str(request.sender), now)
        except ProtocolError:
            return self._schedule_failure(request, 1)
        return self._send_message(
            peer, request.sender, MessageKind.REPLY, request.call, request.deadline, reply
        )

    def _handle_reply(self, peer: _SimulatedPeer, message: SimulatedMessage, now: float) -> None:
        call = peer.calls.pop(message.call)
        if not self._online[peer.number]:
            return
        peer.counters.received += len(message.data)
        try:
            if message.kind == MessageKind.FAILURE:
                raise ProtocolError("no reply")
            next_call = peer.node.handle_reply(call, message.data, str(message.sender), now)
        except ProtocolError:
            peer.counters.failed_calls += 1
            next_call = peer.node.handle_failure(call, now)
        if next_call:
            self._send_request(peer, next_call)

    def _send_message(
        self, peer: _SimulatedPeer, recipient: int, kind: MessageKind, call: int, deadline: int, data: bytes
    ) -> None:
        peer.counters.sent += len(data)
        delay = self._scenario.delay and peer.fault_rng.expovariate(1 / self._scenario.delay)
        message = SimulatedMessage(
            self._tick + self._convert_to_ticks(delay), recipient, kind, peer.number, call, deadline, data
        )
        if self._scenario.loss and peer.fault_rng.random() < self._scenario.loss:
            self._schedule_failure(message, self._convert_to_ticks(limits.CONNECT_SECONDS))
        elif message.due > deadline:
            self._schedule_failure(message, max(1, deadline - self._tick))
        else:
            self._enqueue_message(message)

    def _schedule_failure(self, message: SimulatedMessage, ticks: int) -> None:
        """Report to the caller, after `ticks`, that `message` (its request or the reply) was lost."""
        caller, callee = message.sender, message.recipient
        if message.kind == MessageKind.REPLY:
            caller, callee = callee, caller
        self._enqueue_message(
            SimulatedMessage(
                self._tick + ticks, caller, MessageKind.FAILURE, callee, message.call, message.deadline
            )
        )

    def _enqueue_message(self, message: SimulatedMessage) -> None:
        (self._inboxes[message.due] if message.recipient in self._peers else self._outbox).append(message)

    def _convert_to_ticks(self, seconds: float) -> int:
        return max(1, round(seconds / self._tick_seconds))
