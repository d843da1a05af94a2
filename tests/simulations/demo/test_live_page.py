"""The live page in Chromium, on a small network of real peers."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import contextmanager

from playwright.sync_api import expect

from likemind.peer.items.review import Review
from likemind.simulations.datasets.sample import generate_users
from likemind.simulations.demo import Demo
from tests.support.browser import launch_browser, needs_browser
from tests.support.owner import HOSTILE

pytestmark = needs_browser
expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=document.title=1>"


@contextmanager
def run_demo_in_thread(users, port=0):
    url, stop = Future(), threading.Event()

    async def run_demo():
        async with Demo.run(users, port=port) as demo:
            url.set_result(demo.url)
            await asyncio.to_thread(stop.wait)

    thread = threading.Thread(target=lambda: asyncio.run(run_demo()))
    thread.start()
    try:
        yield url.result(60)
    finally:
        stop.set()
        thread.join()


def test_the_page_shows_the_network_and_any_peer_and_keeps_text_as_text():
    users = generate_users(3)
    shared = users["reader-001"][0]
    newcomer = [Review(item=shared.item, rating=5)]
    # Its title resembles that of the newcomer's only item, so that it is among the few that the page shows.
    trap = Review(item="trap", title=f"{shared.title} {HOSTILE}", rating=5)
    users |= {MARKUP: [shared, trap], "newcomer": newcomer}
    with launch_browser() as browser:
        page, errors = browser.new_page(reduced_motion="reduce"), []
        page.on("pageerror", errors.append)
        page.on("console", lambda note: "Failed to load resource" in note.text or errors.append(note.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or errors.append(sent.url))
        circles, panel = page.locator("#graph").get_by_role("button"), page.get_by_role("complementary")
        with run_demo_in_thread(users) as url:
            page.goto(url)
            expect(page.locator("#state")).to_have_text("Converged")
            expect(page.locator("#ready")).to_have_text("5 of 5")
            expect(page.locator("#recall")).to_contain_text("100%")
            expect(circles).to_have_count(5)
            expect(page.locator("#graph line")).to_have_count(4 * 3)
            for chart in ("#recall-chart", "#traffic-chart"):
                assert page.locator(f"{chart} .trace").evaluate("trace => trace.getTotalLength()") > 0

            page.get_by_label("reader-001").click()
            expect(panel.get_by_role("heading", level=2)).to_have_text("reader-001")
            assert panel.locator(".chips li").first.inner_text() in " ".join(
                r.text for r in users["reader-001"]
            )
            panel.get_by_role("button", name=MARKUP).click()
            expect(panel.get_by_role("heading", level=2)).to_have_text(MARKUP)

            page.get_by_label("newcomer").press("Enter")
            expect(panel).to_contain_text("no usable text")
            expect(panel.locator("cite", has_text="<img src=x")).to_have_count(1)
            assert page.locator("main img").count() == 0

            page.set_viewport_size({"width": 360, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        expect(page.locator("#state")).to_contain_text("Stopped")

        with run_demo_in_thread(generate_users(2), port=int(url.rpartition(":")[2])):
            expect(page.locator("#ready")).to_have_text("2 of 2")
            expect(circles).to_have_count(2)
            expect(panel).to_contain_text("Click a peer")
    assert errors == []
