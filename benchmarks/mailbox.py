"""The CPU time of one `sync` through a mailbox, for 30 members of 400 ratings each, and the bytes of an edit.

python -m benchmarks.mailbox
"""

import asyncio
import random
import tempfile
import time
from pathlib import Path

from likemind.peer.items.review import Review
from likemind.peer.services.invites import invite_from
from likemind.peer.services.peer import Peer
from likemind.peer.services.setup import create_peer
from likemind.peer.storage.home import Home
from likemind.peer.transport.driver import GossipDriver

MEMBER_COUNT = 30
RATING_COUNT = 400
TEXT = "A haunting lighthouse mystery with marvellous dialogue."


def create_member(path: Path, mailbox: Path, invite: str | None) -> Home:
    home, rng = Home(path), random.Random(path.name)
    create_peer(home, join=invite, settings={"listen": "off", "mailbox": str(mailbox)})
    reviews = [
        Review(
            item=f"book-{n}",
            title=f"The Tale of Number {n}",
            rating=rng.randint(1, 5),
            text="" if i else TEXT,
        )
        for i, n in enumerate(rng.sample(range(5000), RATING_COUNT))
    ]
    with Peer.open(home) as peer:
        peer.reviews.put_reviews(reviews)
    return home


def time_sync(home: Home) -> tuple[float, int]:
    """Return the CPU seconds to open `home` and sync, and the number of ratings that it then holds."""
    start_time = time.process_time()
    with Peer.open(home) as peer:
        peer.refresh_publication()
        asyncio.run(GossipDriver(peer).synchronise())
        return time.process_time() - start_time, sum(member.size for member in peer.snapshot.members)


def run_benchmark(directory: Path) -> None:
    (mailbox := directory / "mailbox").mkdir()
    founder = create_member(directory / "0", mailbox, None)
    with Peer.open(founder) as peer:
        invite = invite_from(peer).to_line()
    joiners = [create_member(directory / str(n), mailbox, invite) for n in range(1, MEMBER_COUNT)]
    for home in (*joiners, founder, *joiners):
        time_sync(home)
    for label in ("all files new", "no change"):
        seconds, rating_count = time_sync(founder)
        size = sum(file.stat().st_size for file in mailbox.iterdir())
        print(f"{label}: {seconds:.2f} s, {rating_count:,} ratings held, {size / 1e6:.1f} MB in the mailbox")
    previous_files = {file: file.read_bytes() for file in mailbox.iterdir()}
    with Peer.open(founder) as peer:
        peer.reviews.put_reviews([Review(item="book-new", title="A Sequel", rating=5)])
    time_sync(founder)
    size = sum(file.stat().st_size for file, data in previous_files.items() if file.read_bytes() != data)
    print(f"one rating added: {size / 1e3:.1f} kB rewritten")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(Path(temporary_directory))
