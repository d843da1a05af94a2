"""Times the owner's page in Chromium, from a click to the painted result, on homes of three sizes.

    python -m benchmarks.page [SCREENSHOT_DIRECTORY]

For a view, a cell is a visit straight after the owner has rated an item, then one with no write before it.
For a button, it runs until the view shows the change. Each figure is the median of three, in milliseconds.
With LIKEMIND_BENCH_CLOCK=cpu, which needs Linux, it is the CPU time of the page's main thread and the daemon.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.parse import quote

from playwright.sync_api import Browser, Page

from benchmarks.club_homes import CLUBS, create_club_home
from benchmarks.daemon_process import DaemonProcess, read_cpu_seconds, run_daemon
from benchmarks.feature_list import FeatureList
from benchmarks.features import print_columns
from benchmarks.timing import CLOCK
from likemind.peer.api.sign_in import get_page_url
from likemind.peer.embedding import Client
from likemind.peer.storage.home import Home
from tests.support.browser import launch_browser, open_page

VISIT_COUNT = 3
IDLE_ROUTE = "search", "main .empty"
BUTTONS = [("for-you", "Want"), ("for-you", "Not interested"), ("reviews", "Delete"), ("approve", "Share")]

# With `route`, it waits until `selector` matches. Otherwise it clicks `selector`, and waits until it is gone.
TIME_UNTIL_PAINT = """([route, selector]) => new Promise((resolve, reject) => {
    setTimeout(reject, 30000, new Error(`timeout on ${selector}`));
    const start = performance.now(), button = !route && document.querySelector(selector);
    const observer = new MutationObserver(() => {
        if (button ? button.isConnected : !document.querySelector(selector)) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(document.body, { childList: true, subtree: true });
    if (button) button.click();
    else location.hash = route;
})"""


def list_routes(client: Client) -> dict[str, str]:
    """Map each route to a selector that matches once its largest part is rendered."""
    members = [neighbour.peer for neighbour in client.call("list_neighbours").neighbours if neighbour.ratings]
    item = client.recommend(1, obscurity=-1)[0].item
    return {
        "for-you": "main .advice",
        "together?" + "&".join(f"member={member}" for member in members[:-1][:4]): "main .advice",
        "search?q=the": "main .rows",
        f"item?id={quote(item)}": "main:has(.profile) details.card",
        "reviews": "main .rows",
        "approve": "main .rows",
        "members": "main .rows",
        f"member?id={members[0]}": "main .halves",
        "sharing": "main .lines .byline",
        "club": "main .findings",
    }


class PageTimer:
    def __init__(self, page: Page, daemon: DaemonProcess) -> None:
        self._page, self._daemon = page, daemon
        self._session = page.context.new_cdp_session(page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def time_until_paint(self, route: str | None, selector: str) -> float:
        if CLOCK is not time.process_time:
            return float(self._page.evaluate(TIME_UNTIL_PAINT, [route, selector]))
        start_seconds = self._read_cpu_seconds()
        self._page.evaluate(TIME_UNTIL_PAINT, [route, selector])
        return 1000 * (self._read_cpu_seconds() - start_seconds)

    def wait_until_idle(self) -> None:
        """Let the daemon publish the last write, and the page act on its events."""
        self._daemon.send_request("GET", "/v1/withdrawal")
        time.sleep(0.3)

    def _read_cpu_seconds(self) -> float:
        metrics = {
            one["name"]: one["value"] for one in self._session.send("Performance.getMetrics")["metrics"]
        }
        return float(metrics["TaskDuration"]) + read_cpu_seconds(self._daemon.pid)


def time_reload(page: Page, selector: str) -> float:
    """Return the wall time from the start of a reload to the first frame in which `selector` matches."""
    page.reload(wait_until="commit")
    script = "(selector) => document.querySelector(selector) && performance.now()"
    return float(page.wait_for_function(script, arg=selector).json_value())


def measure_page(browser: Browser, home: Path) -> Iterator[tuple[str, str]]:
    with run_daemon(home) as daemon, Client.open(home) as client, open_page(browser) as page:
        timer, feature_list, routes = PageTimer(page, daemon), FeatureList(client, home), list_routes(client)
        page.goto(get_page_url(Home(home), daemon.address))
        page.wait_for_selector(routes["for-you"])
        yield (
            "opening the page",
            f"{median(time_reload(page, routes['for-you']) for _ in range(VISIT_COUNT)):.0f}",
        )
        for route, selector in routes.items():
            name, samples = route.partition("?")[0], []
            for has_write in (True, False) * VISIT_COUNT:
                timer.time_until_paint(*IDLE_ROUTE)
                feature_list.rate_item() if has_write else timer.wait_until_idle()
                samples.append(timer.time_until_paint(route, selector))
            yield name, f"{median(samples[::2]):.0f} / {median(samples[1::2]):.0f}"
            if sys.argv[1:]:
                page.screenshot(path=Path(sys.argv[1], f"{name}.png"))
        for route, label in BUTTONS:
            timer.time_until_paint(*IDLE_ROUTE)
            timer.time_until_paint(route, routes[route])
            samples = []
            for _ in range(VISIT_COUNT):
                timer.wait_until_idle()
                samples.append(timer.time_until_paint(None, f'main li button[aria-label^="{label}:"]'))
            yield f"{route}: {label}", f"{median(samples):.0f}"


def main() -> None:
    columns = {}
    with launch_browser() as browser:
        for club, load_club in CLUBS.items():
            with tempfile.TemporaryDirectory() as directory:
                columns[club] = dict(
                    measure_page(browser, create_club_home(Path(directory, "home"), load_club()))
                )
    print_columns("View", columns)


if __name__ == "__main__":
    main()
