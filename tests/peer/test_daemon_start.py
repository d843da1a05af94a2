"""The solver's first compile takes seconds, and nothing that the owner does waits for it."""

import asyncio
import threading

from likemind.recommender.similarity import sketches
from likemind.recommender.similarity.warm_up import load_kernels
from tests.support.daemons import DaemonGroup, get_held_items, get_json, make_review, wait_until_async


async def test_the_api_answers_and_edits_are_published_while_a_kernel_compiles(tmp_path, monkeypatch):
    is_compiling, may_finish, compare_cells = threading.Event(), threading.Event(), sketches._compare_cells

    def compile_slowly(*arguments):
        is_compiling.set()
        may_finish.wait(60)
        return compare_cells(*arguments)

    async with DaemonGroup.open(tmp_path) as daemons:
        first = await daemons.start("first")
        await first.driver.run_round()
        monkeypatch.setattr(sketches, "_compare_cells", compile_slowly)
        load_kernels.cache_clear()
        try:
            second = await daemons.start("second", via=first)
            await wait_until_async(is_compiling.is_set)
            async with asyncio.timeout(20):
                for daemon in (first, second):
                    for path in ("/v1/status", "/v1/shared", "/v1/invite", "/v1/recommendations"):
                        await get_json(daemon, path)
                seq = second.peer.snapshot.owner.seq
                await asyncio.to_thread(second.peer.reviews.put_reviews, [make_review("new", "A fast neck.")])
                await wait_until_async(lambda: second.peer.snapshot.owner.seq > seq)
        finally:
            may_finish.set()
        await wait_until_async(lambda: "first-item" in get_held_items(second))
