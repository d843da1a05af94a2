"""A real daemon for each of many users, all in this process."""

import asyncio
import hashlib
import random
import re
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from likemind.peer.daemon import Daemon
from likemind.peer.errors import InputError
from likemind.peer.items.review import Review
from likemind.peer.services import invites, membership
from likemind.peer.services.memory import release_unused_memory
from likemind.peer.services.peer import Peer
from likemind.peer.services.setup import create_peer
from likemind.peer.storage.home import Home
from likemind.protocol import limits
from likemind.simulations.datasets.types import ReviewsByUser
from likemind.simulations.progress import ProgressCallback, ignore_progress, track_progress

MAX_DAEMONS = 500  # they share one thread for gossip, and one address against each other's limits
FILES_PER_DAEMON = 16
SECONDS_PER_DAEMON = 0.02  # in a round: about what its two exchanges take of the one gossip thread
LOOPBACK_SETTINGS = {"listen": "127.0.0.1:0", "api": "127.0.0.1:0"}
# Simulated peers use HTTPS alone, whatever the environment says.
_BASE_SETTINGS = {**LOOPBACK_SETTINGS, "mdns": False, "iroh": False, "mailbox": ""}


@asynccontextmanager
async def run_daemons(
    users: ReviewsByUser,
    directory: Path,
    flags: Callable[[int], Mapping[str, Any]] = lambda index: {},
    *,
    join: str | None = None,
    progress: ProgressCallback = ignore_progress,
    on_start: Callable[[Daemon], object] = lambda daemon: None,
) -> AsyncIterator[dict[str, Daemon]]:
    """Start a daemon for each user, and stop them all on leaving. Gossip begins once all have started.

    `flags` gives the settings of the user at an index in `users`; the default is any port on loopback.
    All join with the invite `join`. Without it, the first founds an open network, and each other is invited
    by an earlier one. Homes already in `directory` keep their keys, reviews and records, and get the invite.
    """
    if len(users) > MAX_DAEMONS:
        raise InputError(f"one process runs at most {MAX_DAEMONS} daemons, not {len(users):,}: pass --users")
    _raise_open_file_limit(len(users))
    daemons: dict[str, Daemon] = {}
    stacks: list[AsyncExitStack] = []
    try:
        for index, user in enumerate(track_progress(users, "Starting daemons", progress)):
            invite = join
            if daemons and join is None:
                inviter = random.Random(user).choice(list(daemons.values()))
                invite = (await asyncio.to_thread(invites.invite_from, inviter.peer)).to_line()
            home = get_user_home(directory, user)
            settings = {"name": user[: limits.MAX_LABEL_CHARS], **_BASE_SETTINGS, **flags(index)}
            settings["public_ratings"] = True  # or an open network would share no ratings
            await asyncio.to_thread(_prepare_home, home, users[user], invite, settings)
            stacks.append(AsyncExitStack())
            daemons[user] = await stacks[-1].enter_async_context(Daemon.run(home, settings))
            # Otherwise the running daemons' gossip would take most of the core from those still starting.
            daemons[user].driver.rounds_enabled.clear()
            on_start(daemons[user])
        release_unused_memory()
        for index, daemon in enumerate(daemons.values()):
            asyncio.get_running_loop().call_later(
                index * SECONDS_PER_DAEMON, daemon.driver.rounds_enabled.set
            )
        yield daemons
    finally:
        # Concurrently, or the last daemons would log failed calls to those already stopped.
        for outcome in await asyncio.gather(*(stack.aclose() for stack in stacks), return_exceptions=True):
            if outcome:
                raise outcome


def get_user_home(directory: Path, user: str) -> Home:
    """Return a home whose directory name is safe and unique for `user`, even if case is ignored."""
    digest = hashlib.sha256(user.encode("utf-8", "surrogatepass")).hexdigest()[:8]
    return Home(directory / f"{re.sub('[^A-Za-z0-9-]', '_', user[:40]).lstrip('-')}-{digest}")


def _prepare_home(
    home: Home, reviews: Sequence[Review], join: str | None, settings: Mapping[str, Any]
) -> None:
    is_new = not home.database.exists()
    if is_new:
        # In a private network, each daemon of the process would store every other's admission.
        create_peer(home, join=join, is_open=join is None, settings=settings)
    with Peer.open(home, settings) as peer:
        if join and not is_new:
            membership.join_network(peer, join)
        if not peer.reviews.revision:
            peer.reviews.put_reviews(reviews)


def _raise_open_file_limit(daemon_count: int) -> None:
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        count = FILES_PER_DAEMON * daemon_count + 256
        if 0 <= hard_limit < (minimum := FILES_PER_DAEMON // 2 * daemon_count + 64):
            raise InputError(
                f"{daemon_count} peers need {minimum:,} open files, and the hard limit is {hard_limit:,}: "
                "raise it with `ulimit -n`, or pass fewer --users"
            )
        if 0 <= soft_limit < count:
            # On failure, a later EMFILE error names the cause.
            with suppress(ValueError, OSError):
                resource.setrlimit(
                    resource.RLIMIT_NOFILE, (min(count, hard_limit) if hard_limit > 0 else count, hard_limit)
                )
