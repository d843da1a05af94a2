"""The HTTPS client: one connection to one address of a member, pinned to its certificate."""

import asyncio
import errno
import os
import socket
from typing import Self

import aiohttp
from yarl import URL

from likemind.peer.storage.contact_log import CarrierName
from likemind.peer.transport.addresses import DialPolicy, derive_source
from likemind.peer.transport.carrier import MAX_REFUSAL_BYTES, CallError
from likemind.peer.transport.dialer import ATTEMPT_DELAY_SECONDS
from likemind.peer.transport.https_common import PATH, read_body
from likemind.peer.transport.resolver import ThreadPoolResolver
from likemind.protocol import limits
from likemind.protocol.address import Address


class HttpsConnection:
    carrier: CarrierName = "https"

    def __init__(self, address: Address, pin: bytes, policy: DialPolicy) -> None:
        self.source = ""
        self._address = address
        self._policy = policy
        self._connector = aiohttp.TCPConnector(
            ssl=aiohttp.Fingerprint(pin),
            resolver=ThreadPoolResolver(),
            socket_factory=self._create_socket,
            happy_eyeballs_delay=ATTEMPT_DELAY_SECONDS,
        )
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            timeout=aiohttp.ClientTimeout(total=limits.MESSAGE_SECONDS, connect=limits.CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        )

    @classmethod
    async def connect(cls, address: Address, pin: bytes, policy: DialPolicy) -> Self:
        """Complete the TLS handshake and check the certificate against `pin`, without sending a request."""
        connection = cls(address, pin, policy)
        try:
            await connection._fill_pool()
        except BaseException:
            await connection.aclose()
            raise
        return connection

    async def send_request(self, data: bytes) -> bytes:
        try:
            async with self._session.post(self._url, data=data, allow_redirects=False) as response:
                if response.status != 200:
                    raise CallError.from_refusal(
                        response.status, await response.content.read(MAX_REFUSAL_BYTES)
                    )
                return await read_body(response.headers, response.content)
        except TimeoutError:
            raise CallError("stalled", f"{self._address} did not reply in time") from None
        except (aiohttp.ClientError, OSError) as error:
            message = f"the connection to {self._address} broke: {type(error).__name__}"
            raise CallError("broken", message) from None

    async def aclose(self) -> None:
        await self._session.close()

    @property
    def _url(self) -> URL:
        return URL.build(scheme="https", host=self._address.host, port=self._address.port, path=PATH)

    async def _fill_pool(self) -> None:
        try:
            request = aiohttp.ClientRequest("POST", self._url, loop=asyncio.get_running_loop())
            pooled = await self._connector.connect(request, [], self._session.timeout)
        except aiohttp.ServerFingerprintMismatch:
            raise CallError("wrong-certificate", f"{self._address} is now another peer or service") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            code, cause = getattr(error, "errno", None), getattr(error, "strerror", None)
            if code in (errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH):
                cause = os.strerror(code)  # asyncio replaces these with "Connect call failed"
            raise CallError(
                "unreachable", f"cannot connect to {self._address}: {cause or 'no answer'}"
            ) from None
        if pooled.transport and (remote := pooled.transport.get_extra_info("peername")):
            self.source = derive_source(remote[0])
        pooled.release()

    def _create_socket(self, info: aiohttp.AddrInfoType) -> socket.socket:
        # The policy is checked here because IP literals bypass the resolver.
        family, kind, protocol, _, (host, port, *_) = info
        if not self._policy.allows_address(str(host), int(port)):
            raise PermissionError(0, "it is outside the subnets that this peer may dial (see allow_subnets)")
        return socket.socket(family, kind, protocol)
