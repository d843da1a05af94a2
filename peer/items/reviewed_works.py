"""Decides whether the owner has read a work that is not merged with one of their items.

Hiding a recommendation loses no data, so this needs less evidence than a merge does.
"""

from collections import defaultdict
from collections.abc import Iterable

from likemind.peer.items.comparison import Evidence, are_of_one_series
from likemind.peer.items.work import Work, parse_work
from likemind.peer.items.work_index import WorkIndex
from likemind.protocol.item import Item


class ReviewedWorks:
    def __init__(self, items: Iterable[Item]) -> None:
        works = [work for work in map(parse_work, items) if work.has_title_id]
        self._index = WorkIndex(work.item for work in works)
        self._works_by_origin: defaultdict[tuple[str, int | None], list[Work]] = defaultdict(list)
        self._works_by_series: defaultdict[str, list[tuple[Work, float, float]]] = defaultdict(list)
        for work in works:
            if work.creators:
                self._works_by_origin[work.surname, work.item.year].append(work)
            if series_range := work.series_range:
                series, first, last = series_range
                self._works_by_series[series].append((work, first, last))

    def find_overlapping_items(self, work: Work) -> list[Item]:
        """Return the reviewed items that are probably `work`, or its translation, omnibus or volume."""
        items = self._index.find_matches(work.item, Evidence.TITLE_ONLY)
        same_origin = self._works_by_origin.get((work.surname, work.item.year), ()) if work.item.year else ()
        items += [other.item for other in same_origin if _is_probable_translation(work, other)]
        if series_range := work.series_range:
            series, first, last = series_range
            items += [
                other.item
                for other, other_first, other_last in self._works_by_series.get(series, ())
                if (first < last or other_first < other_last)
                and max(first, other_first) <= min(last, other_last)
                and are_of_one_series(work, other)
            ]
        return items


def _is_probable_translation(first: Work, second: Work) -> bool:
    """For two works of one surname and year, return True if they differ only in the title's language."""
    if not (first.title and second.title and first.kind == "book" and are_of_one_series(first, second)):
        return False
    if len({first.title.position, second.title.position} - {None}) > 1:
        return False
    from likemind.recommender.text.languages import detect_language  # slow to import, and rarely needed

    languages = {
        detect_language((work.item.title or "").partition(" (")[0], "en") for work in (first, second)
    }
    return len(languages) > 1
