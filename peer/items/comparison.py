"""The matching rules: how strong the evidence is that two descriptions name one work.

An equal identifier joins. A conflicting kind, creator, year or volume separates. Then titles decide.
"""

from enum import IntEnum
from functools import lru_cache

from likemind.peer.items.creators import CreatorMatch, compare_creators
from likemind.peer.items.item_ids import WORK_SCHEMES, is_title_id
from likemind.peer.items.kinds import KNOWN_KINDS, OVERLAPPING_KINDS, PRINT_KINDS, SCREEN_KINDS
from likemind.peer.items.titles import ParsedTitle
from likemind.peer.items.work import Work

MAX_YEAR_GAP = 1  # sites date a film by its premiere or by its release
_MIN_DESCRIPTIVE_WORDS = 4
_MAX_FUNCTION_WORD_CHARS = 3


class Evidence(IntEnum):
    CONFLICT = 0
    """An attribute shows that they are different works."""
    NONE = 1
    POSSIBLE = 2
    """The main titles are equal. It merges nothing, but is enough to inherit a privacy decision."""
    TITLE_ONLY = 3
    """The titles are equal, and no other attribute can be compared. It merges unless it is ambiguous."""
    LIKELY = 4
    """Enough to merge the items of different people."""
    FIRM = 5
    """Enough to merge two rows of one person."""
    IDENTIFIER = 6


@lru_cache(maxsize=2**15)  # clustering compares the same pairs again
def compare_works(first: Work, second: Work) -> Evidence:
    """Return the evidence that `first` and `second` are one work. The result is symmetric."""
    shared_identifiers = set(first.identifiers).intersection(second.identifiers)
    if first.item == second.item or not all(map(is_title_id, shared_identifiers)):
        return Evidence.IDENTIFIER
    if _have_conflicting_identifiers(first, second):
        return Evidence.CONFLICT
    if first.item.id in second.identifiers or second.item.id in first.identifiers:
        return Evidence.IDENTIFIER
    if first.title is None or second.title is None:
        return Evidence.NONE

    year_gap = get_year_gap(first, second)
    kind_limit = _compare_kinds(first.kind, second.kind, year_gap)
    if kind_limit is Evidence.CONFLICT:
        return kind_limit
    title_limit = _compare_titles(first, second, first.title, second.title, year_gap)
    if title_limit is Evidence.CONFLICT:
        return title_limit
    attribute_limit = _compare_attributes(first, second, first.title, second.title, year_gap)
    if title_limit is Evidence.NONE and year_gap is not None and year_gap > MAX_YEAR_GAP:
        return Evidence.CONFLICT
    id_limit = Evidence.FIRM if first.has_title_id and second.has_title_id else Evidence.POSSIBLE
    return min(kind_limit, title_limit, attribute_limit, id_limit)


def have_unrelated_descriptions(first: Work, second: Work) -> bool:
    """Return True if both the main titles and the creators differ."""
    if first.title is None or second.title is None or first.title.main == second.title.main:
        return False
    return compare_creators(first.creators, second.creators, are_people=True) is CreatorMatch.DIFFERENT


def are_of_one_series(first: Work, second: Work) -> bool:
    """Return False if two works' series only share a name, as a novel's and its adaptation's do."""
    derivatives = {work.title.derivative for work in (first, second) if work.title}
    creator_match = compare_creators(first.creators, second.creators, are_people=True)
    return first.kind == second.kind and len(derivatives) == 1 and creator_match is not CreatorMatch.DIFFERENT


def get_year_gap(first: Work, second: Work) -> int | None:
    """Return the absolute difference of the years, or None if one is unknown."""
    years = first.item.year, second.item.year
    return None if years[0] is None or years[1] is None else abs(years[0] - years[1])


def _have_conflicting_identifiers(first: Work, second: Work) -> bool:
    """Return True if both have a value in one of `WORK_SCHEMES`. The caller found no equal value."""
    schemes = {value.partition(":")[0] for value in first.identifiers if value.startswith(WORK_SCHEMES)}
    return bool(schemes) and any(value.partition(":")[0] in schemes for value in second.identifiers)


# Each function below returns the strongest evidence that its attributes permit.


def _compare_kinds(first: str | None, second: str | None, year_gap: int | None) -> Evidence:
    if first == second or first is None or second is None:
        return Evidence.FIRM
    if {first, second} in OVERLAPPING_KINDS and not year_gap:
        return Evidence.LIKELY if year_gap == 0 else Evidence.POSSIBLE
    return Evidence.CONFLICT if {first, second} <= KNOWN_KINDS else Evidence.POSSIBLE


def _compare_attributes(
    first: Work, second: Work, first_title: ParsedTitle, second_title: ParsedTitle, year_gap: int | None
) -> Evidence:
    """Compare creators and years."""
    kind = first.kind if second.kind in (None, first.kind) else second.kind if first.kind is None else None
    is_screen = first.kind in SCREEN_KINDS or second.kind in SCREEN_KINDS
    is_print = kind in PRINT_KINDS and not is_screen
    have_distant_years = year_gap is not None and year_gap > MAX_YEAR_GAP
    if have_distant_years and not is_print:
        return Evidence.CONFLICT
    match compare_creators(first.creators, second.creators, are_people=is_print or is_screen):
        case CreatorMatch.SAME:
            is_doubtful = have_distant_years or (year_gap and not ((is_print and kind) or is_screen))
            return Evidence.LIKELY if is_doubtful else Evidence.FIRM
        case CreatorMatch.SAME_SURNAME if year_gap == 0:  # Jim Collins and James C. Collins
            return Evidence.LIKELY
        case CreatorMatch.DIFFERENT if year_gap == 0 and _is_distinctive_match(first_title, second_title):
            return Evidence.LIKELY  # an export names only one of several authors
        case CreatorMatch.SAME_SURNAME | CreatorMatch.DIFFERENT:
            return Evidence.CONFLICT
    if have_distant_years:
        return Evidence.CONFLICT if not (first.creators or second.creators) else Evidence.POSSIBLE
    if is_screen and year_gap is not None:
        is_from_sites = first.item.aliases or second.item.aliases
        return Evidence.FIRM if year_gap == 0 or is_from_sites else Evidence.LIKELY
    have_equal_attributes = first.creators == second.creators and first.item.year == second.item.year
    return Evidence.FIRM if have_equal_attributes and first.kind == second.kind else Evidence.TITLE_ONLY


def _is_distinctive_match(first: ParsedTitle, second: ParsedTitle) -> bool:
    """Return True for equal titles that two authors are unlikely to choose independently."""
    return first.key == second.key and (
        len(first.subtitle.split()) >= _MIN_DESCRIPTIVE_WORDS or _have_same_position(first, second)
    )


def _compare_titles(
    first_work: Work, second_work: Work, first: ParsedTitle, second: ParsedTitle, year_gap: int | None
) -> Evidence:
    if first.derivative != second.derivative:
        return Evidence.CONFLICT
    have_close_years = year_gap is not None and year_gap <= MAX_YEAR_GAP
    limit = _compare_numbering(first, second, have_close_years)
    if limit is Evidence.CONFLICT:
        return limit
    is_screen = first_work.kind in SCREEN_KINDS or second_work.kind in SCREEN_KINDS
    if first.note != second.note and (is_screen or (first.note and second.note) or not have_close_years):
        limit = min(limit, Evidence.LIKELY)

    if first.key == second.key:
        if is_screen and first.slug.startswith("the-") != second.slug.startswith("the-"):
            # "The Wind" and "Wind" are two films, released a year apart.
            return min(limit, Evidence.POSSIBLE if year_gap else Evidence.LIKELY)
        return limit
    if first.key in second_work.alternative_titles or second.key in first_work.alternative_titles:
        return limit
    if _have_same_position(first, second) and (have_close_years or year_gap is None):
        return min(limit, Evidence.LIKELY)  # a regional title or a translation
    if first.main != second.main:
        return Evidence.NONE
    return min(
        limit, _compare_subtitles(first.subtitle.split(), second.subtitle.split(), year_gap, is_screen)
    )


def _compare_numbering(first: ParsedTitle, second: ParsedTitle, have_close_years: bool) -> Evidence:
    """Compare volume numbers and positions in a series."""
    have_positions = first.position is not None and second.position is not None
    if have_positions and first.last_position != second.last_position:
        return Evidence.CONFLICT
    if first.volume != second.volume:
        volume = first.volume or second.volume
        if first.volume and second.volume:
            return Evidence.CONFLICT
        if _have_same_position(first, second):
            return Evidence.FIRM if volume.isdigit() else Evidence.LIKELY
        if volume.partition("-")[0] != "1":
            return Evidence.CONFLICT
        if first.slug != second.slug or volume != "1":  # "Dune" and "Dune, Part One"
            return Evidence.LIKELY if have_close_years else Evidence.POSSIBLE
    if have_positions and first.position != second.position:
        # A work can belong to several series, and a series can be numbered in several orders.
        is_renumbered = have_close_years and first.key == second.key
        return Evidence.LIKELY if first.series != second.series or is_renumbered else Evidence.CONFLICT
    return Evidence.FIRM


def _have_same_position(first: ParsedTitle, second: ParsedTitle) -> bool:
    """Fractional positions do not count: a series can have several novellas numbered 0.5."""
    return (
        first.series is not None
        and (first.series, first.position) == (second.series, second.position)
        and first.position is not None
        and first.position >= 1
        and first.position.is_integer()
    )


def _compare_subtitles(
    first: list[str], second: list[str], year_gap: int | None, is_screen: bool
) -> Evidence:
    """Compare the different subtitles of one main title. One of them may be empty.

    A long subtitle describes the work, and editions change it. A short one names a sequel.
    """
    shorter, longer = sorted((first, second), key=len)
    have_close_years = year_gap is not None and year_gap <= MAX_YEAR_GAP
    if is_screen:
        return Evidence.CONFLICT if shorter else Evidence.TITLE_ONLY if year_gap == 0 else Evidence.POSSIBLE
    if not shorter:
        is_generic = longer[:1] in (["a"], ["an"], ["or"])
        if is_generic or (len(longer) >= _MIN_DESCRIPTIVE_WORDS and year_gap == 0):
            return Evidence.FIRM
        is_descriptive = len(longer) >= _MIN_DESCRIPTIVE_WORDS and year_gap is None
        return Evidence.LIKELY if have_close_years or is_descriptive else Evidence.POSSIBLE
    numbers = [{word for word in subtitle if word.isdigit()} for subtitle in (first, second)]
    if all(numbers) and numbers[0] != numbers[1]:
        return Evidence.CONFLICT
    fewer, more = sorted(
        ({word for word in subtitle if len(word) > _MAX_FUNCTION_WORD_CHARS} for subtitle in (first, second)),
        key=len,
    )
    is_reworded = 2 * len(fewer & more) > len(fewer)
    is_replaced = year_gap == 0 and len(shorter) >= _MIN_DESCRIPTIVE_WORDS
    return Evidence.LIKELY if is_reworded or is_replaced else Evidence.CONFLICT
