"""`Signature`: one person's keywords, with weights that sum to 1."""

import math
from array import array
from collections.abc import Mapping
from types import MappingProxyType

from likemind.recommender.errors import RecommenderError


class NoSignatureError(RecommenderError):
    """The text holds no usable keyword. The message says why."""


class Signature:
    """Immutable, heaviest word first, ties by word. Compared by identity, so that caches can key on it."""

    __slots__ = ("__weakref__", "_packed", "_weights")

    def __init__(self, weights: Mapping[str, float]) -> None:
        if not all(math.isfinite(weight) and weight >= 0 for weight in weights.values()):
            raise RecommenderError("a keyword's weight must be a finite number, zero or more")
        try:
            total = math.fsum(weights.values())
        except OverflowError:
            raise RecommenderError("the sum of the keywords' weights must be finite") from None
        if total == 0:
            raise NoSignatureError("a signature needs at least one keyword with a weight above zero")
        ranked = sorted(weights.items(), key=lambda pair: (-pair[1], pair[0]))
        # The division can underflow to 0, and the solver requires positive weights.
        self._weights = {word: share for word, weight in ranked if (share := weight / total) > 0}
        self._packed: tuple[bytes, bytes] | None = None

    @property
    def weights(self) -> Mapping[str, float]:
        return MappingProxyType(self._weights)

    def pack_keywords(self) -> tuple[bytes, bytes]:
        """Return each keyword's `hash`, which is valid in this process only, and its weight, in 64 bits."""
        if self._packed is None:
            hashes, weights = array("q", list(map(hash, self._weights))), array("d", self._weights.values())
            self._packed = hashes.tobytes(), weights.tobytes()
        return self._packed

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, {"_weights": self._weights, "_packed": None}

    def get_top_keywords(self, size: int) -> Signature:
        """Return the `size` heaviest keywords, renormalised."""
        return self if size >= len(self) else Signature(dict(list(self._weights.items())[:size]))

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return f"Signature({self._weights!r})"
