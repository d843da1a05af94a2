"""Profile sketches, from which gossip estimates closeness and usefulness without solving a WMD.

A sketch is a row of 16-bit cells: a header, the centroid of the signature's vectors in signed bytes, the
keywords' hashes, their weights, and the items' hashes.
"""

import math
import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from likemind.recommender.similarity.solver.jit import compile_kernel
from likemind.recommender.similarity.solver.pointers import get_pointer, keep_alive
from likemind.recommender.similarity.wmd import WMD_WORDS
from likemind.recommender.text.rarity import compute_rarity
from likemind.recommender.text.signature import Signature
from likemind.recommender.vectors.word_vectors import WordVectors

MAX_WORDS = 64
MAX_ITEMS = 256  # the lowest hashes, so that two large profiles keep the same sample of what they share
CENTROID_BYTES = 128
HASH_RANGE = 1 << 16
WORD_COUNT_CELL, ITEM_COUNT_CELL, LOG_SIZE_CELL, CENTROID_OFFSET = range(4)
KEYS_OFFSET = CENTROID_OFFSET + CENTROID_BYTES // 2

SHARED_MASS_WEIGHT = 0.75  # closeness: the rest is the cosine of the centroids
# Usefulness, in units of the keywords' cosine: one shared item outweighs all but the closest wording.
SHARED_ITEM_WEIGHT = 0.2
LOG_SIZE_WEIGHT = 0.03
HALF_SATURATION = 0.5

_ITEM_FLAG = 128  # exceeds MAX_WORDS


def build_sketch(signature: Signature | None, items: Iterable[str], vectors: WordVectors) -> bytes:
    """Encode one profile. The result is the same in every process."""
    weights = signature.get_top_keywords(MAX_WORDS).weights if signature else {}
    masses, centroid = np.zeros(len(weights)), np.zeros(CENTROID_BYTES)
    if signature:
        top_weights = signature.get_top_keywords(WMD_WORDS).weights
        masses[: len(top_weights)] = list(top_weights.values())
        mean = masses[: len(top_weights)] @ vectors.embed(list(top_weights))
        centroid = np.pad(mean, (0, -len(mean) % CENTROID_BYTES)).reshape(-1, CENTROID_BYTES).sum(axis=0)
    rarity_weights = np.array([weight**1.5 * compute_rarity(word) ** 3 for word, weight in weights.items()])
    hashes = sorted({_hash_key(item) for item in items})
    size = round(math.log1p(len(hashes)) * 256)
    return b"".join(
        part.tobytes()
        for part in (
            np.array([len(weights), min(len(hashes), MAX_ITEMS), size], np.uint16),
            np.rint(_normalise_vector(centroid) * 127).astype(np.int8),
            np.array([_hash_key(word) for word in weights], np.uint16),
            np.rint(np.column_stack([masses, _normalise_vector(rarity_weights)]) * 255).astype(np.uint8),
            np.array(hashes[:MAX_ITEMS], np.uint16),
        )
    )


def compare_sketches(
    target: bytes, others: Sequence[bytes]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the closeness (an estimate of WMD similarity) and usefulness to `target`, both in 0..1."""
    scores = _compare_cells(bytearray().join([target, *others]), len(others))
    return scores[: len(others)], scores[len(others) :]


def _hash_key(key: str) -> int:
    return zlib.crc32(key.encode("utf-8", "surrogatepass")) % HASH_RANGE


def _normalise_vector(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return vector / (np.linalg.norm(vector) or 1)


@compile_kernel
def _compare_cells(sketches: bytearray, count: int) -> NDArray[np.float64]:
    """Compare the first sketch with the `count` others. Return their closeness, then their usefulness."""
    cells = get_pointer(sketches, np.uint16)
    words, items = np.intp(cells[WORD_COUNT_CELL]), np.intp(cells[ITEM_COUNT_CELL])
    own_centroid = get_pointer(cells + CENTROID_OFFSET, np.int8)
    block = np.empty(HASH_RANGE // 8 + MAX_WORDS)
    # By hash: the target's 1-based keyword index (0 has weight 0), plus _ITEM_FLAG if it has the item.
    lookup = get_pointer(block, np.uint8)
    own_weights = get_pointer(lookup + HASH_RANGE, np.uint16)
    for key in range(HASH_RANGE):
        lookup[key] = 0
    own_weights[0], keys = 0, cells + KEYS_OFFSET
    for word in range(words):
        lookup[keys[word]], own_weights[word + 1] = word + 1, keys[words + word]
    for item in range(items):
        lookup[keys[2 * words + item]] |= _ITEM_FLAG

    result = np.empty(2 * count)
    for other in range(count):
        cells = keys + (2 * words + items)
        centroid, keys = get_pointer(cells + CENTROID_OFFSET, np.int8), cells + KEYS_OFFSET
        words, items = np.intp(cells[WORD_COUNT_CELL]), np.intp(cells[ITEM_COUNT_CELL])
        dot_product = np.int32(0)
        for axis in range(CENTROID_BYTES):
            dot_product = np.int32(dot_product + np.int32(own_centroid[axis]) * np.int32(centroid[axis]))
        mass = cosine = shared = np.intp(0)
        for word in range(words):
            own = np.intp(own_weights[lookup[keys[word]] & _ITEM_FLAG - 1])
            other_weight = np.intp(keys[words + word])
            mass += min(own & 255, other_weight & 255)
            cosine += (own >> 8) * (other_weight >> 8)
        for item in range(items):
            shared += lookup[keys[2 * words + item]] >= _ITEM_FLAG
        closeness = SHARED_MASS_WEIGHT * mass / 255 + (1 - SHARED_MASS_WEIGHT) * dot_product / 127**2
        raw_usefulness = (
            cosine / 255**2 + SHARED_ITEM_WEIGHT * shared + LOG_SIZE_WEIGHT * cells[LOG_SIZE_CELL] / 256
        )
        result[other] = 0.0 if closeness < 0 else 1.0 if closeness > 1 else closeness
        result[count + other] = raw_usefulness / (raw_usefulness + HALF_SATURATION)
    keep_alive(block)
    return result
