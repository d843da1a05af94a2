"""A `Cluster` on Dask distributed."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import ExitStack, contextmanager
from typing import Any

import dask.config
from distributed import Client, KilledWorker, LocalCluster, as_completed
from distributed.comm.core import CommClosedError

from likemind.simulations.cluster.base import ActorGroup, Cluster, ClusterError
from likemind.simulations.progress import ProgressCallback, ignore_progress

CONNECT_TIMEOUT_SECONDS = 20  # for the scheduler, and then for its first worker
_HEALTH_CHECK_SECONDS = 0.5
_WORKER_LOST_MESSAGE = "a Dask worker was lost with its state, possibly because it ran out of memory"
# Profiling and monitoring take CPU time from the work, for a dashboard that is not shown.
_DASK_CONFIG = {
    "distributed.admin.large-graph-warning-threshold": "1TB",
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.worker.profile.enabled": False,
}
# Dask cannot spill an actor's state to disk, so a worker that it paused for memory would never resume.
_LOCAL_CLUSTER_OPTIONS: dict[str, Any] = {
    "threads_per_worker": 1,
    "memory_limit": None,
    "silence_logs": logging.CRITICAL,
}


@contextmanager
def connect_cluster(workers: int, scheduler: str | None) -> Iterator[Cluster]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_DASK_CONFIG))
        address = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=workers, host="127.0.0.1", dashboard_address="127.0.0.1:0", **_LOCAL_CLUSTER_OPTIONS
            )
        )
        try:
            client = stack.enter_context(Client(address, timeout=CONNECT_TIMEOUT_SECONDS))
        except (OSError, ValueError) as error:
            raise ClusterError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        yield DaskCluster(client)


class DaskCluster(Cluster):
    is_in_process = False

    def __init__(self, client: Client) -> None:
        self._client = client
        self.size = len(self._wait_for_workers())

    def map[A, T](
        self,
        function: Callable[[A], T],
        tasks: Sequence[A],
        stage: str = "",
        progress: ProgressCallback = ignore_progress,
    ) -> list[T]:
        """Submit a task whenever a thread is free. Dask would assign all before it knows any duration."""
        futures: list[Any] = []
        running = as_completed(loop=self._client.loop)

        def submit_tasks(count: int) -> None:
            for task in tasks[len(futures) : len(futures) + count]:
                # Without the wrapper, Dask would interpret lists and tuples inside a task as calls and keys.
                futures.append(self._client.submit(_OpaqueCall(function, task), pure=False))
                running.add(futures[-1])

        submit_tasks(max(1, sum(self._client.nthreads().values())))
        progress(stage, 0, len(tasks))
        with _translate_worker_loss():
            for completed, future in enumerate(running, 1):
                if future.status != "finished":
                    future.result()
                submit_tasks(1)
                progress(stage, completed, len(tasks))
            return [future.result() for future in futures]

    def create_actors[A](self, factory: Callable[[A], object], arguments: Sequence[A]) -> ActorGroup:
        workers = self._wait_for_workers()
        addresses = [workers[index % len(workers)] for index in range(len(arguments))]
        futures = [
            self._client.submit(_OpaqueCall(factory, argument), actor=True, workers=[address], pure=False)
            for argument, address in zip(arguments, addresses, strict=True)
        ]
        return _DaskActorGroup(self._client, futures, addresses)

    def _wait_for_workers(self) -> list[str]:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise ClusterError(
                f"the Dask scheduler has had no worker for {CONNECT_TIMEOUT_SECONDS} seconds"
            ) from None
        return sorted(self._client.nthreads())


class _DaskActorGroup(ActorGroup):
    """Each actor is pinned to a worker, so that Dask never recreates a lost one without its state."""

    def __init__(self, client: Client, futures: Sequence[Any], addresses: Sequence[str]) -> None:
        self._client, self._addresses, self._futures = client, set(addresses), futures
        super().__init__(self._wait_for_results(futures))

    def call_each(self, method: str, arguments: Sequence[tuple[object, ...]]) -> list[Any]:
        if any(future.status != "finished" for future in self._futures):
            raise ClusterError(_WORKER_LOST_MESSAGE)
        with _translate_worker_loss():
            return self._wait_for_results(super().call_each(method, arguments))

    def _wait_for_results(self, futures: Sequence[Any]) -> list[Any]:
        """Check the workers while waiting, because a call to a lost worker may never return."""

        async def await_all() -> list[Any]:
            return [await future for future in futures]

        results = asyncio.run_coroutine_threadsafe(await_all(), self._client.loop.asyncio_loop)
        try:
            while wait([results], _HEALTH_CHECK_SECONDS).not_done:
                self._check_workers()
            return results.result()
        except Exception:
            self._check_workers()
            raise

    def _check_workers(self) -> None:
        if not self._addresses <= self._client.nthreads().keys():
            raise ClusterError(_WORKER_LOST_MESSAGE) from None


class _OpaqueCall:
    def __init__(self, function: Callable[[Any], object], argument: object) -> None:
        self._function, self._argument = function, argument

    def __call__(self) -> object:
        return self._function(self._argument)


@contextmanager
def _translate_worker_loss() -> Iterator[None]:
    try:
        yield
    except KilledWorker, CancelledError, CommClosedError:
        raise ClusterError(_WORKER_LOST_MESSAGE) from None
