"""WMD from one signature to many."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from likemind.recommender.errors import RecommenderError
from likemind.recommender.similarity.solver.bags import Bag, is_empty, make_bag, make_vocabulary_bag
from likemind.recommender.similarity.solver.bounds import compute_upper_bounds
from likemind.recommender.similarity.solver.cosines import EmbeddingTable, allocate_table, compute_costs
from likemind.recommender.similarity.solver.simplex import NO_PLAN, Costs, Floats, solve_bags
from likemind.recommender.text.signature import Signature
from likemind.recommender.vectors.word_vectors import WordVectors

_INITIAL_BATCH_SIZE = 64


class NoSimilarityError(RecommenderError):
    def __init__(self, which: str) -> None:
        super().__init__(f"the similarity is undefined: no keyword of {which} has a word vector")


class SignatureIndex:
    """Fixed signatures to search, with the same results as `similarity`. It is thread-safe.

    A query's cost to each distinct word is computed once, however many signatures hold the word.
    """

    def __init__(self, signatures: Iterable[Signature], vectors: WordVectors | None = None) -> None:
        self._vectors = vectors or WordVectors.default()
        self._table, bags = _pack_signatures(list(signatures), self._vectors)
        self._bags = bytearray().join(bags)
        self._starts = np.cumsum([0, *map(len, bags)])

    def __len__(self) -> int:
        return len(self._starts) - 1

    def similarities(self, signature: Signature) -> Floats:
        """One value for each signature in the index; NaN for one that has no word with a vector."""
        return solve_bags(*self._compute_costs(signature), self._bags, NO_PLAN)

    def nearest(self, signature: Signature, k: int = 20) -> list[tuple[int, float]]:
        """The `k` most similar, as (index, similarity): exact, best first, ties by index.

        Signatures are solved in descending order of upper bound, until no bound reaches the k-th best value.
        """
        if k < 0:
            raise RecommenderError(f"k must be zero or more, not {k}")
        costs, query = self._compute_costs(signature)
        upper_bounds = compute_upper_bounds(costs, query, self._bags)
        candidates = np.argsort(-upper_bounds)[: np.count_nonzero(~np.isnan(upper_bounds))]
        indices, values = np.empty(0, np.int64), np.empty(0)
        batch_size = max(k, _INITIAL_BATCH_SIZE)
        while k and len(candidates):
            batch, candidates = candidates[:batch_size], candidates[batch_size:]
            indices = np.concatenate([indices, batch])
            ranges = zip(self._starts[batch].tolist(), self._starts[batch + 1].tolist(), strict=True)
            bags = bytearray().join([self._bags[start:end] for start, end in ranges])
            values = np.concatenate([values, solve_bags(costs, query, bags, NO_PLAN)])
            best = np.lexsort((indices, -values))[:k]
            indices, values = indices[best], values[best]
            candidates = candidates[upper_bounds[candidates] >= values[-1]]
            batch_size *= 2
        return list(zip(indices.tolist(), values.tolist(), strict=True))

    def all_pairs(self, threads: int = 1) -> Floats:
        """The symmetric matrix of every similarity in the index."""
        if threads < 1:
            raise RecommenderError(f"threads must be one or more, not {threads}")
        matrix = np.empty((len(self), len(self)))

        def fill_row(index: int) -> None:
            start, end = self._starts[index : index + 2]
            values = solve_from_vectors(self._table, self._bags[start:end], self._bags[:end])
            matrix[index, : index + 1] = matrix[: index + 1, index] = values

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill_row, reversed(range(len(self)))))
        return matrix

    def _compute_costs(self, signature: Signature) -> tuple[Costs, Bag]:
        table, (query,) = _pack_signatures([signature], self._vectors)
        if is_empty(query):
            raise NoSimilarityError("the signature")
        return compute_costs(self._table, make_vocabulary_bag(len(self._table)), table, query), query


def solve_from_vectors(table: EmbeddingTable, query: Bag, bags: Bag) -> Floats:
    """Return the similarity of `query` to each of `bags`, which it overwrites. Words are rows of `table`."""
    return solve_bags(compute_costs(table, bags, table, query), query, bags, NO_PLAN)


def _pack_signatures(signatures: list[Signature], vectors: WordVectors) -> tuple[EmbeddingTable, list[Bag]]:
    words = list(dict.fromkeys(word for signature in signatures for word in signature.weights))
    embedded = vectors.embed(words)
    known = np.flatnonzero(embedded.any(axis=1))
    table = allocate_table(len(known), vectors.dimensions)
    table[:, : vectors.dimensions] = embedded[known]
    rows = {words[index]: row for row, index in enumerate(known.tolist())}
    bags = []
    for signature in signatures:
        weights = {rows[word]: weight for word, weight in signature.weights.items() if word in rows}
        bags.append(make_bag(weights, weights.values()))
    return table, bags
