"""The commands as processes: what they import, what they print, and how they stop."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from likemind.peer.storage.home import Home
from tests.support.daemons import make_home
from tests.support.owner import CLUB, run_club, run_daemon, wait_until

LIKEMIND = [sys.executable, "-m", "likemind"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@contextmanager
def start_command(*arguments, **environment):
    command = [*LIKEMIND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_serve_says_when_it_is_ready_and_stops_cleanly(tmp_path, stop):
    home = make_home(tmp_path / "mine", CLUB["mine"])
    with start_command("serve", "--json", "--home", home.path, LIKEMIND_LOG_LEVEL="debug") as process:
        ready = json.loads(process.stdout.readline())
        assert ready == json.loads(home.daemon_file.read_bytes())
        assert not ready["api"].endswith(":0")
        process.send_signal(stop)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (0, "")
    assert err.endswith("stopped\n")
    assert not home.daemon_file.exists()


@posix_only
def test_ui_starts_a_daemon_and_keeps_the_token_out_of_the_browsers_arguments(tmp_path):
    home, arguments_file = make_home(tmp_path / "mine"), tmp_path / "seen"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > "{arguments_file}"\n', encoding="utf-8")
    browser.chmod(0o700)
    with start_command("ui", "--json", "--home", home.path, BROWSER=str(browser)) as process:
        url = json.loads(process.stdout.readline())["url"]
        arguments = wait_until(lambda: arguments_file.exists() and arguments_file.read_text("utf-8"))
        assert home.daemon_file.exists()
    launcher = home.path / "open-page.html"
    assert url.endswith(f"/#token={home.get_token()}")
    assert arguments.strip() == launcher.resolve().as_uri()
    assert url in launcher.read_text("utf-8")
    assert launcher.stat().st_mode & 0o077 == 0


def test_ui_uses_the_daemon_that_is_running(tmp_path):
    home = make_home(tmp_path / "mine")
    with run_daemon(home) as daemon, start_command("ui", "--no-browser", "--home", home.path) as process:
        assert f"http://{daemon.api}/#token=" in process.communicate(timeout=60)[0]
    assert process.returncode == 0


def test_recommend_loads_neither_the_server_nor_the_solver_and_with_a_daemon_no_numpy(tmp_path):
    def list_imported_modules():
        home = Home(tmp_path / "mine").path
        with start_command("recommend", "--home", home, PYTHONPROFILEIMPORTTIME="1") as process:
            out, err = process.communicate(timeout=60)
        assert "Long Shoal" in out
        return {line.rpartition("|")[2].strip() for line in err.splitlines()}

    with run_club(tmp_path):
        modules = list_imported_modules()
    assert "numpy" not in modules
    modules |= list_imported_modules()
    assert "typer" in modules
    assert not modules & {
        "aiohttp",
        "numba",
        "torch",
        "tokenizers",
        "sklearn",
        "yake_rust",
    }
    assert "likemind.cli.commands.simulate" not in modules


def test_the_shell_completes_commands_and_methods():
    for words, expected in (
        ("likemind neigh", "neighbours"),
        ("likemind recommend --method slo", "slopeone"),
    ):
        environment = {
            "_LIKEMIND_COMPLETE": "complete_bash",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        script = "import sys; sys.argv[0] = 'likemind'; from likemind.cli import main; main()"
        result = subprocess.run(
            [sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True
        )
        assert result.stdout.split() == [expected]
