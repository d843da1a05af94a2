"""A table with one vector for each word of the signatures that are still referenced."""

import threading
import weakref
from collections.abc import Sequence
from itertools import islice

import numpy as np

from likemind.recommender.similarity.solver.bags import Bag, check_size, list_rows, make_bag
from likemind.recommender.similarity.solver.cosines import EmbeddingTable, allocate_table
from likemind.recommender.text.signature import Signature
from likemind.recommender.vectors.word_vectors import WordVectors

_INITIAL_ROW_COUNT = 1024


class EmbeddingCache:
    """Converts signatures to bags of rows in `table`, and caches each bag until its signature is collected.

    When the table is full, unreferenced rows are reclaimed; it grows only if too few are. A caller references
    its signatures, so no other thread can reclaim their rows. Read `table` after calling `get_bags`.
    """

    def __init__(self, vectors: WordVectors, words: int | None = None) -> None:
        self.table: EmbeddingTable = allocate_table(0, vectors.dimensions)
        self._vectors = vectors
        self._words = words
        self._rows: dict[str, int] = {}
        self._free_rows: list[int] = []
        self._bags: dict[weakref.ref[Signature], Bag] = {}
        self._max_bag_count = _INITIAL_ROW_COUNT
        self._lock = threading.Lock()

    def get_bag(self, signature: Signature) -> Bag:
        """Like `get_bags` for one signature, but faster if it is new and all its words are in `table`."""
        reference = weakref.ref(signature)
        if (bag := self._bags.get(reference)) is not None:
            return bag
        if self._words is None and len(self._bags) <= self._max_bag_count:
            weights = signature.weights
            with self._lock:
                try:
                    bag = make_bag(map(self._rows.__getitem__, weights), weights.values())
                except KeyError:
                    pass
                else:
                    return self._bags.setdefault(reference, bag)
        return self.get_bags([signature])[0]

    def get_bags(self, signatures: Sequence[Signature]) -> list[Bag]:
        """Return a bag of each signature's top `words` keywords, without those that have no vector."""
        try:
            return [self._bags[weakref.ref(signature)] for signature in signatures]
        except KeyError:
            with self._lock:
                self._add_signatures(
                    [signature for signature in signatures if weakref.ref(signature) not in self._bags]
                )
            return self.get_bags(signatures)

    def _add_signatures(self, signatures: list[Signature]) -> None:
        keywords = [dict(islice(signature.weights.items(), self._words)) for signature in signatures]
        check_size(max(map(len, keywords), default=0))
        self._add_words(dict.fromkeys(word for weights in keywords for word in weights))
        rows = self._rows
        for signature, weights in zip(signatures, keywords, strict=True):
            known = [word for word in weights if word in rows]
            self._bags[weakref.ref(signature)] = make_bag(
                [rows[word] for word in known], [weights[word] for word in known]
            )

    def _add_words(self, words: dict[str, None]) -> None:
        new_words = [word for word in words if word not in self._rows]
        if len(new_words) > len(self._free_rows) or len(self._bags) > self._max_bag_count:
            self._collect_rows(retained_words=words, new_row_count=len(new_words))
        if new_words:
            embedded = self._vectors.embed(new_words)
            for word, vector, known in zip(
                new_words, embedded, np.asarray(embedded.any(axis=1)), strict=True
            ):
                if known:
                    row = self._rows[word] = self._free_rows.pop()
                    self.table[row, : len(vector)] = vector

    def _collect_rows(self, retained_words: dict[str, None], new_row_count: int) -> None:
        self._bags = {reference: bag for reference, bag in self._bags.items() if reference() is not None}
        self._max_bag_count = 2 * len(self._bags) + _INITIAL_ROW_COUNT
        used = np.zeros(len(self.table), bool)
        used[[self._rows[word] for word in retained_words if word in self._rows]] = True
        used[list_rows(self._bags.values())] = True
        self._rows = {word: row for word, row in self._rows.items() if used[row]}
        required_rows = len(self._rows) + new_row_count
        # Spare capacity keeps the amortised cost of collection constant for each new word.
        if required_rows + required_rows // 8 > len(self.table):
            table = allocate_table(
                max(required_rows + required_rows // 4, _INITIAL_ROW_COUNT), self._vectors.dimensions
            )
            table[: len(self.table)] = self.table
            used = np.pad(used, (0, len(table) - len(used)))
            self.table = table
        self._free_rows = np.flatnonzero(~used)[::-1].tolist()
