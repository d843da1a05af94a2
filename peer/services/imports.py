"""Imports reviews in one transaction. Nothing that the owner edited, deleted or made private is reset."""

from collections.abc import Iterable
from dataclasses import dataclass

from likemind.peer.importers import ReadLog
from likemind.peer.items.review import Review
from likemind.peer.services.import_plan import ImportReport, plan_import
from likemind.peer.services.peer import Peer
from likemind.peer.services.sharing import SharingSummary, summarise_sharing


@dataclass(kw_only=True)
class ImportResult(ImportReport):
    """What an import changed, or would change."""

    dry_run: bool
    """Whether nothing was written."""
    sharing: SharingSummary
    """What the peer shares after the import."""


def import_reviews(
    peer: Peer,
    reviews: Iterable[Review],
    log: ReadLog | None = None,
    *,
    file_name: str | None = None,
    hold: bool | None = None,
    dry_run: bool = False,
    import_id: str | None = None,
) -> ImportResult:
    """Merge `reviews` into the owner's. `plan_import` describes the arguments.

    With `import_id`, `peer.import_canceller` can cancel the import.
    """
    peer.models.load_models()  # fail before writing, if the result cannot be published
    repository = peer.review_repository
    with repository.lock:
        stored = repository.load_rows()
        plan = plan_import(
            stored,
            reviews,
            log,
            file_name=file_name,
            rules=repository.rules,
            history=repository.history,
            hold=hold,
        )
        merged = repository.preview_rows(plan.writes).values()
        if import_id and not dry_run:
            peer.import_canceller.write_rows(import_id, stored, plan.writes)
        elif not dry_run:
            repository.write_rows(plan.writes)
    if dry_run:
        publication = peer.publication.preview_publication(merged)
        keywords, ratings_count = publication.keywords, len(publication.ratings)
    else:
        peer.publication.refresh_records()
        owner = peer.snapshot.owner
        keywords, ratings_count = owner.card.keywords, owner.summary.rating_count
    sharing = summarise_sharing(peer, merged, keywords, ratings_count)
    return ImportResult(**vars(plan.report), dry_run=dry_run, sharing=sharing)
