"""Finds what is wrong with a peer, and what its owner can do about it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from likemind.peer.errors import HomeError, StorageError
from likemind.peer.services.peer import Peer
from likemind.peer.services.readiness import NEXT_STEP, get_readiness
from likemind.peer.services.results import Finding
from likemind.protocol import limits
from likemind.recommender.errors import RecommenderError


@dataclass
class Diagnosis:
    """The results of all checks."""

    ok: bool
    """False if any finding is a problem."""
    findings: list[Finding]
    """One entry for each check that applies."""
    total: int
    """The number of findings."""


def diagnose_peer(peer: Peer) -> Diagnosis:
    from likemind.peer.services.network_diagnostics import check_network

    findings, state = [*_check_home(peer), _check_models(peer)], get_readiness(peer)
    if state in ("paused", "left", "duplicated", "removed"):
        message = f"This peer is out of the network ({state})."
        findings.append(Finding("membership", "problem", message, NEXT_STEP[state]))
    else:
        if all(finding.level != "problem" for finding in findings):
            findings += [_check_signature(peer), *_check_rating_limits(peer), *_check_neighbour_models(peer)]
        findings += check_network(peer)
    return Diagnosis(all(finding.level != "problem" for finding in findings), findings, len(findings))


def _check_home(peer: Peer) -> Iterator[Finding]:
    home = peer.home
    try:
        peer.database.check_integrity()
        yield Finding("home", "ok", f"The database in {home.path} is sound.")
    except HomeError as error:
        yield Finding("home", "problem", str(error))
    else:
        try:
            peer.database.check_writable()
        except StorageError:
            message = f"The disk that holds {home.path} is full or read-only, so nothing can be changed."
            yield Finding(
                "disk", "problem", message, "Free some space, or `likemind backup` to another disk."
            )
    for path in (home.database, home.token_file):
        if os.name == "posix" and path.exists() and path.stat().st_mode & 0o077:
            advice = "Set its mode with `chmod 600`."
            yield Finding("permissions", "problem", f"Others may read {path}.", advice)


def _check_models(peer: Peer) -> Finding:
    try:
        vectors, model = peer.models.load_models()
        peer.publication.refresh_records()
    except (RecommenderError, HomeError) as error:
        advice = f"Check `vectors` and `model` in {peer.home.settings}."
        return Finding("models", "problem", str(error), advice)
    return Finding("models", "ok", f"Word vectors {vectors.fingerprint}, latent model {model.fingerprint}.")


def _check_signature(peer: Peer) -> Finding:
    if keywords := peer.snapshot.owner.card.keywords:
        return Finding("signature", "ok", f"The signature has {len(keywords)} keywords.")
    return Finding(
        "signature",
        "note",
        f"No signature: {peer.publication.explain_missing_signature(peer.reviews.all.values())}.",
        "Recommendations then rest on ratings alone. Import or write some reviews with text.",
    )


def _check_rating_limits(peer: Peer) -> Iterator[Finding]:
    snapshot, shared_count = peer.snapshot, sum(review.is_shared for review in peer.reviews.all.values())
    if (count := shared_count - snapshot.owner.summary.rating_count) > 0:
        yield Finding(
            "shared",
            "note",
            f"Ratings that are not shared: the oldest {count:,}. "
            f"A peer shares at most {limits.MAX_RATINGS_BYTES:,} bytes of ratings.",
            "Mark other reviews private to make room.",
        )
    free_count = limits.MAX_HELD_RATINGS - sum(member.size for member in snapshot.members)
    count = sum(bool(member.card.ratings) and not member.size for member in snapshot.members)
    if count and free_count < limits.MAX_SHARED_RATINGS:
        yield Finding(
            "held",
            "note",
            f"Neighbours whose ratings are not held: {count}. A peer holds at most "
            f"{limits.MAX_HELD_RATINGS:,} ratings, and has room for {free_count:,} more.",
            "`likemind friend` gives a neighbour's ratings precedence.",
        )


def _check_neighbour_models(peer: Peer) -> Iterator[Finding]:
    members, (vectors, model) = peer.snapshot.members, peer.models.load_models()
    if count := sum(bool(m.card.keywords) and m.card.vectors != vectors.fingerprint for m in members):
        yield Finding(
            "vectors",
            "note",
            f"Neighbours who use other word vectors: {count}. They and you see different similarities.",
            f"Agree on one file, and name it as `vectors` in {peer.home.settings}.",
        )
    if count := sum(m.summary.has_codes and m.model != model.fingerprint for m in members):
        yield Finding(
            "model",
            "note",
            f"Neighbours who use another latent model: {count}. Their ratings count, but not their codes.",
            f"Agree on one directory, and name it as `model` in {peer.home.settings}.",
        )
