"""`likemind serve` and `likemind ui`."""

import threading
from typing import TYPE_CHECKING, Annotated

import typer

from likemind.cli.output import JsonFlag, print_json, print_lines
from likemind.cli.peer_options import HomeOption, limit_blas_threads

if TYPE_CHECKING:
    from likemind.peer.storage.daemon_info import DaemonInfo

app = typer.Typer()

ListenOption = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT", help="Where peers call, or `off`. Default: 0.0.0.0:7447. Port 0 picks one."
    ),
]
ApiOption = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="The owner API and page. Default: 127.0.0.1:7448.")
]
AdvertiseOption = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST:PORT", help="The address to give out, if it differs. Repeatable."),
]
IntervalOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Between rounds of gossip while there is news. Default: 5."),
]


@app.command("serve")
def serve_peer(
    listen: ListenOption = None,
    api: ApiOption = None,
    advertise: AdvertiseOption = None,
    interval: IntervalOption = None,
    home: HomeOption = None,
    json: JsonFlag = False,
) -> None:
    """Run the peer: gossip with the network, and answer the owner API."""
    limit_blas_threads()
    from likemind.peer.process import run_daemon_process
    from likemind.peer.storage.home import Home

    flags = {"listen": listen, "api": api, "advertise": advertise or None, "interval": interval}
    run_daemon_process(Home(home), flags, print_json if json else _print_daemon_info)


@app.command("ui")
def open_ui(
    browser: Annotated[bool, typer.Option(help="Open a browser, or only print the link.")] = True,
    listen: ListenOption = None,
    api: ApiOption = None,
    advertise: AdvertiseOption = None,
    interval: IntervalOption = None,
    home: HomeOption = None,
    json: JsonFlag = False,
) -> None:
    """Open your page in a browser. Runs the peer too, and on a first run lets you create it there."""
    limit_blas_threads()
    from likemind.peer import process
    from likemind.peer.storage.home import Home, HomeInUseError

    peer_home = Home(home)
    flags = {"listen": listen, "api": api, "advertise": advertise or None, "interval": interval}
    is_first_run = not peer_home.database.exists()

    def show_page(api_address: str, *, is_own_process: bool = True) -> None:
        from likemind.peer.api.sign_in import get_page_url, open_page

        url = get_page_url(peer_home, api_address)
        if json:
            print_json({"url": url})
        else:
            print_lines("Your page, signed in (keep this link to yourself):", f"  {url}")
        if browser:
            # Some browsers return only when they are closed, and the peer must be able to stop before that.
            threading.Thread(target=open_page, args=(peer_home, url), daemon=is_own_process).start()

    def report_ready(info: DaemonInfo) -> None:
        if not is_first_run:
            show_page(info.api)
        if not json:
            _print_daemon_info(info)

    if is_first_run:
        flags["api"] = process.wait_for_setup(peer_home, flags, show_page)
        if flags["api"] is None:
            return
    try:
        process.run_daemon_process(peer_home, flags, report_ready)
    except HomeInUseError:
        from likemind.peer.storage.daemon_info import read_daemon_info

        if (info := read_daemon_info(peer_home)) is None:
            raise
        show_page(info.api, is_own_process=False)


def _print_daemon_info(info: DaemonInfo) -> None:
    reachability = (
        f"Members call it at {', '.join(info.advertise)}." if info.advertise else "It only dials out."
    )
    print_lines(
        f"Peer {info.peer} is running. {reachability}", f"Owner API: http://{info.api}. Stop with Ctrl-C."
    )
