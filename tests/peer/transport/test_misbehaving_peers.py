"""A mock peer on loopback, as client and as server."""

import asyncio
import gzip
import hashlib
import ssl
import time
import tracemalloc
from contextlib import suppress

import pytest
from msgspec.structs import replace

from likemind.peer.storage.contact_log import ContactLog
from likemind.peer.transport.addresses import DialPolicy
from likemind.peer.transport.carrier import CallError
from likemind.peer.transport.https_client import HttpsConnection
from likemind.peer.transport.tls import create_certificate, create_server_context
from likemind.protocol import limits
from likemind.protocol.address import Address, Contact
from likemind.protocol.channel import Channel
from likemind.protocol.messages import Greeting, HeldVersion, Hello
from likemind.recommender.similarity.warm_up import load_kernels
from tests.support.daemons import DaemonGroup, get_json, wait_until_async
from tests.support.nodes import make_identity

HELLO = Hello(bytes(16), None, HeldVersion())
BOMB = gzip.compress(bytes(32 * 2**20), 1)
NESTED = b"\x91" * 500_000
CHUNK = b"10000\r\n" + bytes(0x10000) + b"\r\n"


@pytest.fixture
async def daemon(tmp_path):
    """On teardown, its API must still respond and its peak allocation must be under 24 MiB."""
    async with DaemonGroup.open(tmp_path) as daemons:
        running = await daemons.start("victim", flags={"interval": 1000})
        await get_json(running, "/v1/recommendations")
        load_kernels()  # otherwise the first request loads them, within the measurement
        tracemalloc.start()
        try:
            yield running
            assert tracemalloc.get_traced_memory()[1] < 24 * 2**20
        finally:
            tracemalloc.stop()
        assert (await get_json(running, "/v1/recommendations"))["items"] == []


@pytest.fixture
def short_timeouts(monkeypatch):
    for name in ("CONNECT_SECONDS", "MESSAGE_SECONDS", "IDLE_CONNECTION_SECONDS"):
        monkeypatch.setattr(limits, name, 1)


def get_refusal_counts(daemon):
    return daemon.driver.traffic.rejections + daemon.peer.persistent_node.node.refusal_counts


def sign_hello(daemon, skew=0):
    channel = Channel(make_identity("mock"), daemon.peer.account.invite.network)
    return channel.sign_request(daemon.peer.snapshot.owner.card.author, HELLO, time.time() + skew).data


def build_http_message(start, body, *headers):
    return b"\r\n".join([start, b"Host: peer", b"Content-Length: %d" % len(body), *headers, b"", body])


def build_post(body, *headers):
    return build_http_message(b"POST /gossip HTTP/1.1", body, *headers)


async def open_tls_connection(daemon, maximum=ssl.TLSVersion.TLSv1_3):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode, context.maximum_version = False, ssl.CERT_NONE, maximum
    return await asyncio.open_connection(daemon.listen_address.host, daemon.listen_address.port, ssl=context)


async def get_status(daemon, data):
    reader, writer = await open_tls_connection(daemon)
    writer.write(data)
    try:
        return int((await reader.readline()).split()[1])
    finally:
        writer.transport.abort()


async def write_endless_body(writer, start):
    """Write chunks until the other end closes the connection, or fail after 256 MB."""
    writer.write(start + b"\r\nHost: peer\r\nTransfer-Encoding: chunked\r\n\r\n")
    with suppress(OSError):
        for _ in range(4096):
            writer.write(CHUNK)
            await writer.drain()
            await asyncio.sleep(0)
        raise AssertionError("256 MB were accepted")


@pytest.mark.parametrize(
    ("make_request", "status", "code"),
    [
        (lambda daemon: build_post(sign_hello(daemon)[:-8] + bytes(8)), 401, "forged"),
        (lambda daemon: build_post(sign_hello(daemon, -3600)), 400, "clock"),
        (lambda daemon: build_post(sign_hello(daemon, 3600)), 400, "clock"),
        (lambda daemon: build_post(b"").replace(b"Length: 0", b"Length: 999999999"), 413, "too-large"),
        (lambda daemon: build_post(BOMB[:2000], b"Content-Encoding: gzip"), 400, "malformed"),
        (lambda daemon: build_post(NESTED), 400, "malformed"),
        (lambda daemon: build_http_message(b"GET /v1/reviews HTTP/1.1", b""), 400, "malformed"),
    ],
    ids=["forged", "expired", "future-dated", "oversized", "compressed", "nested", "owner route"],
)
async def test_a_bad_request_is_refused_and_counted(daemon, make_request, status, code):
    assert await get_status(daemon, make_request(daemon)) == status
    assert get_refusal_counts(daemon) == {code: 1}


async def test_a_request_from_a_clock_ten_minutes_off_works_once(daemon):
    request = build_post(sign_hello(daemon, 600))
    assert [await get_status(daemon, request) for _ in range(2)] == [200, 409]
    assert get_refusal_counts(daemon) == {"replayed": 1}


async def test_an_endless_request_is_aborted(daemon):
    _, writer = await open_tls_connection(daemon)
    await write_endless_body(writer, b"POST /gossip HTTP/1.1")
    writer.transport.abort()
    assert get_refusal_counts(daemon) == {"too-large": 1}


@pytest.mark.parametrize("sent", [None, b"", b"POST /gossip HTTP/1.1\r\nHo", build_post(b"12345")[:-2]])
async def test_a_stalled_client_is_disconnected(daemon, short_timeouts, sent):
    if sent is None:
        reader, writer = await asyncio.open_connection(daemon.listen_address.host, daemon.listen_address.port)
    else:
        reader, writer = await open_tls_connection(daemon)
        writer.write(sent)
    with suppress(OSError):
        assert await asyncio.wait_for(reader.read(), 30) == b""
    writer.transport.abort()
    await wait_until_async(lambda: get_refusal_counts(daemon)["stalled"] == 1)


async def test_older_tls_is_refused(daemon):
    with pytest.raises(OSError):
        await open_tls_connection(daemon, ssl.TLSVersion.TLSv1_2)
    await wait_until_async(lambda: get_refusal_counts(daemon) == {"handshake": 1})


async def test_one_source_cannot_take_every_connection(daemon):
    host, port = daemon.listen_address.host, daemon.listen_address.port
    connections = [
        await asyncio.open_connection(host, port) for _ in range(limits.MAX_CONNECTIONS_PER_SOURCE + 5)
    ]
    await wait_until_async(lambda: get_refusal_counts(daemon)["connections"] == 5)
    for _, writer in connections:
        writer.transport.abort()
    await wait_until_async(
        lambda: get_refusal_counts(daemon)["handshake"] == limits.MAX_CONNECTIONS_PER_SOURCE
    )
    assert await get_status(daemon, build_post(sign_hello(daemon))) == 200


async def test_requests_beyond_the_rate_are_refused(daemon, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REQUESTS_PER_SECOND", 3)
    reader, writer = await open_tls_connection(daemon)
    writer.write(b"".join(build_post(sign_hello(daemon, skew)) for skew in range(30)))
    assert b"429 Too Many" in await asyncio.wait_for(reader.read(), 30)
    writer.transport.abort()
    assert get_refusal_counts(daemon) == {"busy": 1}


async def call_mock(daemon, respond, pin=None):
    """Have the daemon run a round whose only partner is a server that calls `respond`."""
    key, certificate = create_certificate()
    requests = []

    async def serve(reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError):
            requests.append(await reader.readuntil(b"\r\n\r\n"))
            await respond(writer)
            await reader.read()
        writer.transport.abort()

    async with await asyncio.start_server(
        serve, "127.0.0.1", 0, ssl=create_server_context(key, certificate)
    ) as server:
        address = Address(*server.sockets[0].getsockname())
        contact = Contact(make_identity("mock").key, pin or hashlib.sha256(certificate).digest(), (address,))
        daemon.peer.on_change = lambda: None  # so that this round is the only one
        daemon.peer.update_account(invite=replace(daemon.peer.account.invite, contacts=(contact,)))
        assert await daemon.driver.run_round() == set()
    return requests


def make_responder(body, *headers, status=b"200 OK"):
    async def respond(writer):
        writer.write(build_http_message(b"HTTP/1.1 " + status, body, *headers))

    return respond


@pytest.mark.parametrize(
    ("respond", "code"),
    [
        (make_responder(BOMB, b"Content-Encoding: gzip"), "malformed"),
        (make_responder(NESTED), "malformed"),
        (make_responder(bytes(limits.MAX_MESSAGE_BYTES + 1)), "too-large"),
        (lambda writer: write_endless_body(writer, b"HTTP/1.1 200 OK"), "too-large"),
        (make_responder(b"", b"Location: /elsewhere", status=b"307 Moved"), "redirected"),
        (make_responder(b"\x1b[2J" * 1000, status=b"500 Oops"), "turned-away"),
        (
            make_responder(b"malformed: expected application/vnd.likemind.request.v1", status=b"400 Bad"),
            "outdated",
        ),
    ],
    ids=["compressed", "nested", "oversized", "endless", "redirect", "escapes", "version 1"],
)
async def test_a_bad_reply_is_refused_and_counted(daemon, respond, code):
    assert len(await call_mock(daemon, respond)) == 1
    assert daemon.driver.traffic.failed_calls == {code: 1}
    assert ContactLog.load(daemon.peer.database).last_failure.isprintable()


async def test_a_replayed_reply_is_refused(daemon):
    channel = Channel(make_identity("mock"), daemon.peer.account.invite.network)
    await call_mock(
        daemon,
        make_responder(channel.sign_reply(bytes(16), Greeting(True, bytes(16), HeldVersion()), time.time())),
    )
    assert daemon.driver.traffic.failed_calls == {"replayed": 1}


async def test_a_stalled_server_times_out(daemon, short_timeouts, monkeypatch):
    monkeypatch.setattr(limits, "CONNECT_SECONDS", 30)
    await call_mock(daemon, lambda writer: asyncio.sleep(0))
    assert daemon.driver.traffic.failed_calls == {"stalled": 1}


async def test_nothing_is_sent_to_a_server_with_another_certificate(daemon):
    assert await call_mock(daemon, make_responder(b""), pin=bytes(32)) == []
    assert daemon.driver.traffic.failed_calls == {"wrong-certificate": 1}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_the_dial_policy_covers_literals_and_names(daemon, host):
    address = Address(host, daemon.listen_address.port)
    with pytest.raises(CallError, match="allow_subnets"):
        await HttpsConnection.connect(address, daemon.peer.account.pin, DialPolicy())
    assert not get_refusal_counts(daemon)


async def test_disconnected_clients_cannot_queue_more_than_their_quota(daemon):
    quota = int(limits.MAX_BUFFERED_BYTES * limits.SUPPLIER_SHARE) // 2**20
    request, traffic = build_post(bytes(2**20)), daemon.driver.traffic
    with daemon.peer.persistent_node.acquire():  # so that requests queue behind it
        for sent in range(1, quota + 4):
            _, writer = await open_tls_connection(daemon)
            writer.write(request)
            await wait_until_async(lambda: traffic.requests + traffic.rejections["busy"] == sent)  # noqa: B023
            writer.transport.abort()
    assert traffic.requests == quota
