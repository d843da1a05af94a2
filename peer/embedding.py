"""A peer inside an application: the REST operations as Python methods, for synchronous and asyncio code."""

import asyncio
import datetime
import difflib
import functools
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from os import PathLike
from typing import TYPE_CHECKING, Any, Concatenate, Self, Unpack, cast

from likemind.peer.api.client import OwnerClient
from likemind.peer.api.operation import Operation
from likemind.peer.api.operations.erasure import erase_peer
from likemind.peer.api.operations.reviews import ReviewFields
from likemind.peer.api.registry import OPERATIONS
from likemind.peer.errors import InputError
from likemind.peer.services.invites import parse_invite
from likemind.peer.services.recommendation_results import Recommendation
from likemind.peer.services.review_queries import OwnReview
from likemind.peer.services.setup import create_peer
from likemind.peer.settings import load_settings
from likemind.peer.storage.home import Home, HomeInUseError

if TYPE_CHECKING:
    from likemind.peer.daemon import Daemon

log = logging.getLogger(__name__)

type HomePath = str | PathLike[str] | None

_OPERATION_BY_ID = {function.__name__: operation for function, operation in OPERATIONS.items()}


class Client:
    """Runs operations on a home, in this process or through the daemon that has it open."""

    def __init__(self, owner_client: OwnerClient) -> None:
        self._owner_client = owner_client
        self._open_time = datetime.datetime.now(datetime.UTC)
        self._has_written = False
        self._is_closed = False

    @classmethod
    @contextmanager
    def open(
        cls,
        home: HomePath = None,
        *,
        join: str | None = None,
        settings: Mapping[str, Any] | None = None,
        serve: bool = False,
    ) -> Iterator[Self]:
        """Open `home`. If it holds no peer, create one with `settings`, in the network of the invite `join`.

        With `serve`, a daemon gossips on a background thread until the block ends.
        """
        directory = Home(home)
        if not directory.database.exists():
            create_peer(directory, join=join, settings=settings)
        load_settings(directory.settings, settings)  # report an invalid setting now, not on first use
        with ExitStack() as stack:
            if serve:
                with suppress(HomeInUseError):  # the running daemon gossips
                    flags = {"api": "127.0.0.1:0", **(settings or {})}
                    stack.enter_context(run_daemon_thread(directory, flags))
            client = cls(stack.enter_context(OwnerClient.open(directory, settings)))
            stack.callback(client._close)
            if join is not None and parse_invite(join).network.id.hex() != client.call("get_status").network:
                raise InputError(
                    f"the peer in {directory.path} is in another network than `join`: open it without "
                    '`join`, and move it with call("join_network", body={"invite": ...})'
                )
            yield client

    def add_review(self, **fields: Unpack[ReviewFields]) -> OwnReview:
        """Add a review by `title` or `item`, as `POST /v1/reviews` does."""
        return cast(OwnReview, self.call("add_review", body=fields))

    def create_invite(self) -> str:
        """Return an invite to this peer's network."""
        return str(self.call("get_invite").invite)

    def sync(self) -> int:
        """Gossip now, and return the number of members that answered."""
        return int(self.call("sync_peer").reached)

    def recommend(self, /, n: int = 10, **parameters: Any) -> list[Recommendation]:
        """Return the best `n` items, or log why there are none.

        `parameters` are those of `GET /v1/recommendations`.
        """
        page = self.call("recommend_items", n=n, **parameters)
        if not page.total:
            log.warning("no recommendations: %s", page.next)
        return list(page.items)

    def call(self, operation_id: str, /, **arguments: Any) -> Any:
        """Run any REST operation by its `operationId`, with its parameters and `body` as `arguments`."""
        if self._is_closed:
            raise InputError("the client is closed: it works only inside its `with` block, until an erasure")
        operation = _find_operation(operation_id)
        _check_arguments(operation, arguments)
        run = functools.partial(self._owner_client, operation.function, **arguments)
        result = _run_on_thread(run) if operation.needs_driver else run()
        self._has_written |= operation.method != "GET"
        self._is_closed |= operation.function is erase_peer
        return result

    def _close(self) -> None:
        """Deliver a withdrawal, as commands do: the peer may not run again for a long time."""
        was_closed, self._is_closed = self._is_closed, True
        if self._has_written and not was_closed:
            _run_on_thread(lambda: self._owner_client.deliver_withdrawal(self._open_time))


def _find_operation(operation_id: str) -> Operation:
    if operation := _OPERATION_BY_ID.get(operation_id):
        return operation
    closest = ", ".join(difflib.get_close_matches(operation_id, _OPERATION_BY_ID, cutoff=0))
    raise InputError(f"there is no operation {operation_id!r}: the closest are {closest}")


def _check_arguments(operation: Operation, arguments: Mapping[str, Any]) -> None:
    name, signature = operation.function.__name__, operation.signature
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"{name} takes {', '.join(signature.parameters) or 'nothing'}: {error}") from None
    if operation.body_type is bytes and not isinstance(arguments["body"], bytes):
        raise InputError(f"{name} takes the file's bytes as `body`, not {type(arguments['body']).__name__}")


def _run_on_thread[T](function: Callable[[], T]) -> T:
    """Gossip starts an event loop, and the caller's thread may already run one, as in a notebook."""
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(function).result()


def _make_async[**P, T](
    method: Callable[Concatenate[Client, P], T],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def run_in_thread(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, self._client, *args, **kwargs)

    return run_in_thread


class AsyncClient:
    """`Client` for asyncio. Each call runs on a worker thread, so none blocks the event loop."""

    def __init__(self, client: Client) -> None:
        self._client = client

    @classmethod
    @asynccontextmanager
    async def open(cls, home: HomePath = None, **options: Any) -> AsyncIterator[Self]:
        """Take the arguments of `Client.open`."""
        # With one thread, closing follows opening even if the task is cancelled in between.
        stack, executor = ExitStack(), ThreadPoolExecutor(1)
        try:
            opened = executor.submit(lambda: stack.enter_context(Client.open(home, **options)))
            yield cls(await asyncio.wrap_future(opened))
        finally:
            closed = executor.submit(stack.close)
            executor.shutdown(wait=False)
            await asyncio.shield(asyncio.wrap_future(closed))

    add_review = _make_async(Client.add_review)
    create_invite = _make_async(Client.create_invite)
    sync = _make_async(Client.sync)
    recommend = _make_async(Client.recommend)
    call = _make_async(Client.call)


@contextmanager
def run_daemon_thread(home: Home, flags: Mapping[str, Any]) -> Iterator[Daemon]:
    """Run a daemon on a thread and event loop of its own, until the block ends or the peer is erased."""
    from likemind.peer.daemon import Daemon  # with aiohttp, which a client that does not serve never needs

    started, stop_requested = Future[Any](), Future[None]()

    async def run_until_stopped() -> None:
        async with Daemon.run(home, flags) as daemon:
            started.set_result(daemon)
            asyncio.wrap_future(stop_requested).add_done_callback(lambda _: daemon.stop_requested.set())
            await daemon.stop_requested.wait()

    with ThreadPoolExecutor(1) as executor:
        stopped = executor.submit(asyncio.run, run_until_stopped())
        try:
            yield next(as_completed([started, stopped])).result()
        finally:
            stop_requested.set_result(None)
        stopped.result()
