"""Drives a gossip node: sends its calls over the best carrier, and passes it inbound requests."""

import asyncio
import logging
import random
import socket
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from itertools import islice
from typing import Any

from likemind.peer.gossip.node import Call, GossipNode
from likemind.peer.storage.contact_log import CarrierName
from likemind.peer.storage.persistent_node import PersistentNode
from likemind.peer.transport.addresses import DialPolicy, build_dial_policy
from likemind.peer.transport.carrier import (
    CallError,
    Carrier,
    CarrierContext,
    Connection,
    ContactFilter,
    GossipHost,
)
from likemind.peer.transport.contact_recorder import ContactRecorder, ExchangeOutcome
from likemind.peer.transport.dialer import connect_first
from likemind.peer.transport.https import HttpsCarrier
from likemind.peer.transport.iroh_carrier import IrohCarrier
from likemind.peer.transport.mailbox import MailboxCarrier
from likemind.peer.transport.mdns import MdnsCarrier
from likemind.peer.transport.resolver import resolve_hosts
from likemind.protocol import limits
from likemind.protocol.address import Address, Contact
from likemind.protocol.errors import BusyError, ProtocolError
from likemind.recommender.similarity.warm_up import load_kernels

log = logging.getLogger(__name__)

# Shared by all peers of a process. The owner's work runs on other threads, so callers cannot starve it.
_gossip_thread = ThreadPoolExecutor(1, "gossip")
_MAX_SYNC_PASSES = 4
_CALL_SPACING_SECONDS = 0.05  # lets a quick exchange finish, so that the next does not fetch the same records
_MAX_SCHEDULED_FILTERS = 64


class GossipDriver:
    def __init__(
        self, peer: GossipHost, listener: socket.socket | None = None, api: Address | None = None
    ) -> None:
        """A daemon passes its bound `listener` and the address of its `api`. A command passes neither."""
        self.peer = peer
        self.listen_address = Address(*listener.getsockname()[:2]) if listener else None
        self._api = api
        self._recorder = ContactRecorder(peer)
        self.online_keys = self._recorder.online_keys
        context = CarrierContext(peer, self.listen_address, self.handle_request, self.schedule_calls)
        self.traffic = context.traffic
        # In order of preference.
        self._carriers: list[Carrier] = [
            HttpsCarrier(context, listener),
            MdnsCarrier(context),
            IrohCarrier(context),
            MailboxCarrier(context),
        ]
        self._scheduled_filters: deque[ContactFilter] = deque(maxlen=_MAX_SCHEDULED_FILTERS)
        self._calls_scheduled = asyncio.Event()
        self.rounds_enabled = asyncio.Event()
        """While it is clear, the daemon answers calls but starts no round."""
        self.rounds_enabled.set()

    def list_jobs(self) -> list[Coroutine[Any, Any, None]]:
        """Return a daemon's jobs: one for each carrier, and one for `schedule_calls`."""
        return [*map(_serve_carrier, self._carriers), self._run_scheduled_calls()]

    async def aclose(self) -> None:
        await asyncio.gather(*(carrier.aclose() for carrier in self._carriers))

    async def handle_request(self, data: bytes, source: str, carrier: CarrierName) -> bytes:
        self.traffic.requests += 1
        self.traffic.bytes_received += len(data)
        if self.peer.account.state == "paused":
            raise BusyError("this peer is paused")

        def handle_and_record(node: GossipNode, now: float) -> bytes:
            reply = node.handle_request(data, source, now)
            self._recorder.record_request(node, data, carrier, now)
            return reply

        reply = await _run_on_gossip_thread(self.peer.persistent_node, handle_and_record)
        self.traffic.bytes_sent += len(reply)
        return reply

    async def run_round(self) -> set[Contact]:
        """Call the partners that the node selects, and return those whose exchange completed."""
        self.traffic.rounds += 1
        return await self._run_exchanges(GossipNode.start_round, spacing_seconds=0)

    async def call_members(self, is_selected: ContactFilter) -> set[Contact]:
        """Call up to MAX_PARALLEL_CALLS members for which `is_selected` holds. Return as `run_round` does."""

        def start_exchanges(node: GossipNode, now: float) -> list[Call]:
            preferred_keys = {*node.partners.reached, *(contact.key for contact in node.partners.contacts)}
            contacts = sorted(
                node.partners.list_contacts(), key=lambda c: (c.key not in preferred_keys, random.random())
            )
            selected = [*islice(filter(is_selected, contacts), limits.MAX_PARALLEL_CALLS)]
            selected += node.partners.pop_notifications()
            return [node.start_exchange(contact, now) for contact in selected]

        return await self._run_exchanges(start_exchanges, _CALL_SPACING_SECONDS)

    def schedule_calls(self, is_selected: ContactFilter) -> None:
        """Have the daemon run `call_members` soon."""
        self._scheduled_filters.append(is_selected)
        self._calls_scheduled.set()

    async def synchronise(self) -> int:
        """Exchange records over every carrier now. Return how many members answered and hold the card."""
        called_keys: set[bytes] = set()
        reached_keys: set[bytes] = set()

        def is_selected(contact: Contact) -> bool:
            is_new = contact.key not in called_keys and len(called_keys) < limits.MAX_PARALLEL_CALLS
            if is_new:
                called_keys.add(contact.key)
            return is_new or contact.key in reached_keys

        await self._synchronise_carriers()
        for _ in range(_MAX_SYNC_PASSES):
            snapshot = self.peer.persistent_node.snapshot
            reached_keys = {contact.key for contact in await self.call_members(is_selected)}
            if self.peer.is_refresh_due:
                await asyncio.to_thread(self.peer.refresh_publication)
            if not reached_keys or snapshot is self.peer.persistent_node.snapshot:
                break
        await self._synchronise_carriers()
        is_current = snapshot.owner.seq == self.peer.persistent_node.snapshot.owner.seq
        return len(reached_keys) if is_current else 0

    async def _synchronise_carriers(self) -> None:
        for carrier in self._carriers:
            await carrier.synchronise()

    async def _run_scheduled_calls(self) -> None:
        while True:
            await self._calls_scheduled.wait()
            self._calls_scheduled.clear()
            filters = tuple(self._scheduled_filters)
            self._scheduled_filters.clear()
            await self.call_members(partial(_matches_any, filters))

    async def _run_exchanges(
        self, start_calls: Callable[[GossipNode, float], list[Call]], spacing_seconds: float
    ) -> set[Contact]:
        handle, account = self.peer.persistent_node, self.peer.account
        if account.state == "paused":
            return set()
        seq = handle.snapshot.owner.seq
        calls = await _run_on_gossip_thread(handle, start_calls)
        # Rebuilt every time, since interfaces and DNS records change.
        hosts = {address.host for contact in account.invite.contacts for address in contact.addresses}
        policy = build_dial_policy(
            self.peer.settings,
            self.listen_address,
            self._api,
            account.addresses or (),
            await resolve_hosts(hosts),
        )
        outcomes: list[ExchangeOutcome] = []
        async with asyncio.TaskGroup() as exchanges:
            for call in calls:
                exchange = exchanges.create_task(self._run_exchange(handle, call, policy, outcomes.append))
                await asyncio.wait([exchange], timeout=spacing_seconds)
        await _run_on_gossip_thread(handle, partial(self._recorder.record_outcomes, outcomes, seq))
        return {outcome.contact for outcome in outcomes if outcome.error is None}

    async def _run_exchange(
        self,
        handle: PersistentNode,
        call: Call | None,
        policy: DialPolicy,
        add_outcome: Callable[[ExchangeOutcome], None],
    ) -> None:
        """Send `call` and its successors. After a failure the node may retry, or select another partner."""
        while call:
            contact = call.contact
            routes = [route for carrier in self._carriers for route in carrier.list_routes(contact, policy)]
            try:
                async with aclosing(await connect_first(routes)) as connection:
                    while next_call := await self._send_call(handle, connection, call):
                        call = next_call
                    add_outcome(ExchangeOutcome(contact, connection.carrier))
                    return
            except (CallError, ProtocolError) as error:
                log.debug("a call failed: %s", error)
                self.traffic.failed_calls[error.code] += 1
                add_outcome(ExchangeOutcome(contact, error=error))
                call = await _run_on_gossip_thread(handle, partial(_handle_failure, call))

    async def _send_call(self, handle: PersistentNode, connection: Connection, call: Call) -> Call | None:
        self.traffic.bytes_sent += len(call.data)
        reply = await connection.send_request(call.data)
        self.traffic.bytes_received += len(reply)
        return await _run_on_gossip_thread(
            handle, lambda node, now: node.handle_reply(call, reply, connection.source, now)
        )


async def _serve_carrier(carrier: Carrier) -> None:
    await carrier.serve()
    await asyncio.Event().wait()  # the daemon stops if a job returns


def _matches_any(filters: tuple[ContactFilter, ...], contact: Contact) -> bool:
    return any(is_selected(contact) for is_selected in filters)


def _handle_failure(call: Call, node: GossipNode, now: float) -> Call | None:
    return node.handle_failure(call, now)


async def _run_on_gossip_thread[T](handle: PersistentNode, step: Callable[[GossipNode, float], T]) -> T:
    def run_step() -> T:
        load_kernels()  # before the lock, so that the owner's requests do not wait for a first compile
        with handle.acquire() as (node, now):
            return step(node, now)

    return await asyncio.get_running_loop().run_in_executor(_gossip_thread, run_step)
