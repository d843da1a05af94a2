"""Words a scorer's `Reasons` as sentences for the owner."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property

import numpy as np

from likemind.peer.services.local_view import LocalView
from likemind.peer.services.recommendation_results import CommonItem, Explanation, NeighbourContribution
from likemind.recommender.interfaces import Reasons
from likemind.recommender.metadata_table import hash_key
from likemind.recommender.profile import NO_METADATA, Profile
from likemind.recommender.ragged import Ragged
from likemind.recommender.text.rarity import compute_rarity
from likemind.recommender.text.signature import Signature

LIKED_RATING = 4.0
MAX_NAMED_NEIGHBOURS, MAX_NAMED_ITEMS, MAX_KEYWORDS = 3, 2, 5
MAX_TITLE_CHARS = 50
MAX_KEYWORD_SHARE = 0.1  # of the other signatures, for a keyword that sets two members apart
MIN_KEYWORD_RARITY = 0.9  # a more common word counts as if one more signature had it


class ExplanationBuilder:
    def __init__(self, view: LocalView, hidden_items: Set[str] = frozenset()) -> None:
        """No explanation names one of the owner's `hidden_items`."""
        self._view, self._hidden_items = view, hidden_items
        self._owner, self._metadata = view.neighbourhood.owner, view.neighbourhood.metadata

    def build_explanation(
        self, item: str, reasons: Reasons, previous_item: str | None, similar_to: str | None = None
    ) -> Explanation:
        """`previous_item` is the owner's volume before `item`; `similar_to` is the item of a `like` query."""
        reasons = self._remove_hidden_items(reasons)
        previous_item = None if previous_item in self._hidden_items else previous_item
        names, profiles = self._view.member_names, self._view.neighbour_profiles
        contributors = [profiles[peer] for peer in reasons.neighbours]
        keywords = {profile: self._select_keywords(reasons.keywords, profile) for profile in contributors}
        named = contributors[:MAX_NAMED_NEIGHBOURS]
        sentences = [
            self._describe_similarity(item, similar_to)
            if similar_to
            else self._describe_history(reasons.related_items, previous_item),
            *self._describe_neighbours(item, named, reasons.items),
            self._describe_popularity(item),
            self._describe_praise(item, reasons.praised_aspects),
            next((self._describe_keywords(p, keywords[p]) for p in named if keywords[p]), None),
            "It is on your wanted list." if item in self._view.neighbourhood.wanted else None,
        ]
        return Explanation(
            [
                NeighbourContribution(peer, names[peer], profiles[peer].ratings.get(item), float(share))
                for peer, share in reasons.neighbours.items()
            ],
            list(dict.fromkeys(word for words in keywords.values() for word in words))[:MAX_KEYWORDS],
            [CommonItem(i, self._metadata.get(i, NO_METADATA).title) for i in reasons.items],
            [sentence for sentence in sentences if sentence],
        )

    def _remove_hidden_items(self, reasons: Reasons) -> Reasons:
        def filter_items(items: Sequence[str]) -> list[str]:
            return [item for item in items if item not in self._hidden_items]

        related = {key: kept for key, items in reasons.related_items.items() if (kept := filter_items(items))}
        return replace(reasons, items=filter_items(reasons.items), related_items=related)

    def _describe_similarity(self, item: str, other: str) -> str:
        title = self._format_title(other)
        if self._have_common_creator(item, other):
            return f"By the creator of {title}."
        profiles = self._owner, *(profile for profile, _ in self._view.list_readers(item))
        reviewers = [p for p in profiles if item in p.ratings and other in p.ratings]
        if len(reviewers) > MAX_NAMED_NEIGHBOURS:
            return f"{len(reviewers)} members reviewed both this and {title}."
        if reviewers:
            return f"{self._format_names(reviewers)} reviewed both this and {title}."
        return f"Its title or series resembles that of {title}."

    def _describe_history(
        self, related: Mapping[str, Sequence[str]], previous_item: str | None
    ) -> str | None:
        if previous_item is not None:
            return f"Next in the series after {self._format_own_review(previous_item)}."
        if own_items := related.get("series"):
            return f"In the same series as {self._format_own_review(own_items[0])}."
        if own_items := related.get("creator"):
            others = f", and of {len(own_items) - 1} more that you know" if len(own_items) > 1 else ""
            return f"By the creator of {self._format_own_review(own_items[0])}{others}."
        if own_items := related.get("franchise"):
            return f"Named like {self._format_own_review(own_items[0])}."
        return None

    def _describe_neighbours(
        self, item: str, profiles: Sequence[Profile], common_items: Sequence[str]
    ) -> list[str]:
        """Write one sentence for each group of neighbours who have the same link to the owner."""
        liked_by_creator = self._find_liked_items(self._metadata.get(item, NO_METADATA).creators) - {item}
        groups: defaultdict[tuple[str, bool], list[Profile]] = defaultdict(list)
        for profile in profiles:
            liked_by_both = [i for i in common_items if _is_liked(profile, i) and _is_liked(self._owner, i)]
            if any(_is_liked(profile, own_item) for own_item in liked_by_creator):
                works = self._view.matcher.get_variants(item)
                link = f"your taste in {next(work.item.creator for work in works if work.creators)}"
            elif liked_by_both:
                titles = sorted(map(self._format_title, liked_by_both[:MAX_NAMED_ITEMS]))
                link = f"your liking for {_join_words(titles)}"
            else:
                link = ""
            groups[link, profile.ratings.get(item) is not None].append(profile)
        sentences = []
        for (link, is_rated), members in groups.items():
            clause = link and f", who {'shares' if len(members) == 1 else 'share'} {link},"
            stars = [f"{member.ratings[item]:g}" for member in members if is_rated]
            action = f"gave it {_join_words(stars if len(set(stars)) > 1 else stars[:1])}"
            sentences.append(
                f"{self._format_names(members)}{clause} {action if is_rated else 'reviewed it'}."
            )
        return sentences

    def _describe_popularity(self, item: str) -> str | None:
        ratings = [stars for _, stars in self._view.list_readers(item) if stars]
        if len(ratings) <= MAX_NAMED_NEIGHBOURS:
            return None
        return f"{len(ratings)} members rated it, {math.fsum(ratings) / len(ratings):.1f} on average."

    def _describe_praise(self, item: str, aspects: Sequence[str]) -> str | None:
        if not aspects:
            return None
        reviewers = [profile for profile, _ in self._view.list_readers(item) if item in profile.codes]
        subject = f"{self._format_names(reviewers)} praises" if len(reviewers) == 1 else "Friends praise"
        verb = "matter" if len(aspects) > 1 or re.search("[^s]s$", aspects[0]) else "matters"
        return f"{subject} the {_join_words(aspects)}, which {verb} to you."

    def _describe_keywords(self, profile: Profile, keywords: Sequence[str]) -> str:
        words = _join_words(f'"{word}"' for word in keywords[:MAX_NAMED_NEIGHBOURS])
        return f"You and {self._format_names([profile])} both write {words}, which few others do."

    def _select_keywords(self, keywords: Sequence[str], profile: Profile) -> list[str]:
        """Keep the keywords that `profile` has too, and that nearly all other neighbours lack."""
        if profile.signature is None:
            return []
        other_count = len(self._signatures) - 1
        return [
            word
            for word in keywords
            if other_count
            and word in profile.signature.weights
            and self._count_signatures(word) - 1 + (compute_rarity(word) < MIN_KEYWORD_RARITY)
            <= MAX_KEYWORD_SHARE * other_count
        ]

    def _have_common_creator(self, first: str, second: str) -> bool:
        creators = self._metadata.get(first, NO_METADATA).creators
        return not set(creators).isdisjoint(self._metadata.get(second, NO_METADATA).creators)

    def _format_own_review(self, item: str) -> str:
        stars = self._owner.ratings[item]
        return f"{self._format_title(item)}, which you {f'rated {stars:g}' if stars else 'reviewed'}"

    def _format_title(self, item: str) -> str:
        """Drop a trailing series or edition note, and the subtitle of a long title."""
        title = self._metadata.get(item, NO_METADATA).title or item
        title = (title.rpartition(" (")[0] if title.endswith(")") else "") or title
        return title if len(title) <= MAX_TITLE_CHARS else title.partition(": ")[0] or title

    def _format_names(self, profiles: Iterable[Profile]) -> str:
        return _join_words(self._format_name(profile.peer) for profile in profiles)

    def _format_name(self, peer: str) -> str:
        """Append the start of the id to a name that several members have."""
        if not (name := self._view.member_names.get(peer)):
            return peer[:8]
        return f"{name} ({peer[:6]})" if self._name_counts[name.casefold()] > 1 else name

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(name.casefold() for name in self._view.member_names.values() if name)

    def _find_liked_items(self, creators: Iterable[str]) -> set[str]:
        """Return the items that the owner liked by any of `creators`."""
        items, item_creators = self._liked_items
        rows = (item_creators.find_rows(item_creators.values == hash_key(creator)) for creator in creators)
        return {items[row] for creator_rows in rows for row in creator_rows}

    @cached_property
    def _liked_items(self) -> tuple[list[str], Ragged]:
        """The owner's liked items, and the hashes of each one's creators."""
        table, ratings = self._view.matcher.table, self._owner.ratings.items()
        items = [i for i, stars in ratings if (stars or 0) >= LIKED_RATING and i not in self._hidden_items]
        return items, table.metadata_columns.creators[table.index.get_indices(items)]

    def _count_signatures(self, word: str) -> int:
        hashes = self._keyword_hashes
        return bisect_right(hashes, hash(word)) - bisect_left(hashes, hash(word))

    @cached_property
    def _signatures(self) -> list[Signature]:
        return [profile.signature for profile in self._view.neighbourhood.neighbours if profile.signature]

    @cached_property
    def _keyword_hashes(self) -> memoryview:
        hashes = b"".join([signature.pack_keywords()[0] for signature in self._signatures])
        return np.sort(np.frombuffer(hashes, np.int64)).data


def _is_liked(profile: Profile, item: str) -> bool:
    return (profile.ratings.get(item) or 0) >= LIKED_RATING


def _join_words(words: Iterable[str]) -> str:
    *head, last = list(words) or [""]
    return f"{', '.join(head)} and {last}" if head else last
