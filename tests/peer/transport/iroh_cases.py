"""Real iroh endpoints and the stand-in relay on loopback. Run it through test_iroh.py."""

import asyncio
import os
import struct
from contextlib import AsyncExitStack

import iroh
import pytest
from aiohttp.test_utils import TestServer as AiohttpServer
from msgspec.structs import replace

from likemind.peer.services.connectivity import set_relay
from likemind.peer.services.invites import invite_from
from likemind.peer.services.peer import Peer
from likemind.peer.storage.contact_log import ContactLog
from likemind.peer.transport.addresses import list_interfaces
from likemind.peer.transport.driver import GossipDriver
from likemind.peer.transport.iroh_endpoint import ALPN, resolve_relay_url
from likemind.protocol import limits
from tests.support.daemons import (
    DaemonGroup,
    get_held_items,
    get_json,
    make_home,
    make_review,
    wait_until_async,
)
from tests.support.relay import create_application


@pytest.fixture(autouse=True)
def require_isolation(monkeypatch):
    assert all(interface.ip.is_loopback for interface in list_interfaces())
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "LIKEMIND_IROH"]:
        monkeypatch.delenv(name)


@pytest.fixture
async def relay_url():
    async with AiohttpServer(create_application(), host="127.0.0.1") as server:
        yield f"http://127.0.0.1:{server.port}"


@pytest.fixture
async def daemons(tmp_path, relay_url):
    async with DaemonGroup.open(tmp_path) as daemons:
        yield daemons


@pytest.fixture
async def founder(daemons, relay_url):
    """Its advertised address is a closed port, so only iroh reaches it."""
    daemon = await daemons.start("founder", flags={"advertise": ("127.0.0.1:1",)})
    set_relay(daemon.peer, relay_url)
    await wait_until_async(lambda: daemon.peer.snapshot.owner.card.relay)
    return daemon


@pytest.fixture
async def connect(founder, relay_url):
    """Returns a function that connects to the founder under a new key, which is not a member's."""
    address = iroh.EndpointAddr(
        iroh.EndpointId.from_bytes(founder.peer.snapshot.owner.card.author), relay_url, []
    )
    async with AsyncExitStack() as stack:

        async def connect_with_new_key():
            relay_mode = iroh.RelayMode.custom_from_urls([relay_url])
            endpoint = await iroh.Endpoint.bind(
                iroh.EndpointOptions(preset=iroh.preset_minimal(), relay_mode=relay_mode)
            )
            stack.push_async_callback(endpoint.close)
            return await endpoint.connect(address, ALPN)

        yield connect_with_new_key


async def send_frame(stream, size, body=b""):
    await stream.send().write_all(struct.pack("!HI", 200, size) + body)
    status, size = struct.unpack("!HI", await stream.recv().read_exact(6))
    return status, await stream.recv().read_exact(size)


async def test_a_daemon_and_a_command_exchange_records_over_iroh(founder, daemons, tmp_path):
    reviews = [replace(make_review(str(number), ""), title="x" * 200) for number in range(500)]
    home = make_home(tmp_path / "joiner", reviews, join=invite_from(founder.peer).to_line())
    with Peer.open(home) as peer:
        peer.refresh_publication()
        driver = GossipDriver(peer)
        while not await driver.synchronise():  # the founder may still be connecting to the relay
            assert driver.traffic.failed_calls.total() < 5
        assert len(get_held_items(founder)) == 500
        whole_bytes = driver.traffic.bytes_sent
        for review in reviews[:2]:  # two versions, so that the founder has to request chunks
            peer.reviews.delete_review(review.item)
            peer.refresh_publication()
        assert await driver.synchronise()
        assert driver.traffic.bytes_sent - whole_bytes < whole_bytes / 10
        await driver.aclose()
        assert [item.id for item in peer.snapshot.members[0].parse_items()] == ["founder-item"]
    assert len(get_held_items(founder)) == 498
    [neighbour] = (await get_json(founder, "/v1/neighbours"))["neighbours"]
    assert neighbour["carrier"].startswith("iroh")


async def test_bad_requests_are_refused_and_counted(founder, connect, monkeypatch):
    rejections = founder.driver.traffic.rejections
    status, reason = await send_frame(await (await connect()).open_bi(), 4, b"junk")
    assert (status, reason[:10]) == (400, b"malformed:")
    status, _ = await send_frame(await (await connect()).open_bi(), limits.MAX_MESSAGE_BYTES + 1)
    assert (status, rejections["too-large"]) == (413, 1)

    monkeypatch.setattr(limits, "MAX_BUFFERED_BYTES", 1000)
    status, _ = await send_frame(await (await connect()).open_bi(), 2000)
    assert (status, rejections["busy"]) == (429, 1)

    connection = await connect()
    await (await connection.open_uni()).write_all(b"unread")
    assert "only one stream" in await asyncio.wait_for(connection.closed(), 30)

    monkeypatch.setattr(limits, "IDLE_CONNECTION_SECONDS", 0.2)
    await asyncio.wait_for((await connect()).closed(), 30)
    await wait_until_async(lambda: rejections["stalled"] == 1)


async def test_keys_that_are_not_members_share_one_connection_limit(founder, connect, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS_PER_SOURCE", 2)
    monkeypatch.setattr(limits, "IDLE_CONNECTION_SECONDS", 60)
    connections = [await connect() for _ in range(2)]
    with pytest.raises(iroh.IrohError):
        await connect()
    assert founder.driver.traffic.rejections["connections"] >= 1
    assert [connection.close_reason() for connection in connections] == [None, None]


async def test_a_relay_named_only_by_a_contact_is_not_dialled(founder, tmp_path):
    invite = replace(invite_from(founder.peer), relay=None)
    with Peer.open(make_home(tmp_path / "joiner", join=invite.to_line())) as peer:
        assert await GossipDriver(peer).synchronise() == 0
        assert [contact.failure_code for contact in ContactLog.load(peer.database).members.values()] == [
            "other-relay"
        ]


async def test_a_loopback_listener_does_not_start_iroh_for_a_remote_relay(daemons):
    daemon = await daemons.start("peer")
    set_relay(daemon.peer, "https://relay.invalid")
    await wait_until_async(lambda: "loopback" in (ContactLog.load(daemon.peer.database).relay_failure or ""))


def test_networks_are_spread_over_the_public_relays():
    urls = {resolve_relay_url("public", bytes([number]) * 16) for number in range(50)}
    assert urls == set(iroh.RelayMode.default_mode().relay_map().urls())
