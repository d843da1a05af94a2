"""Item metadata as arrays, with one element for each column of the review matrix."""

from likemind.recommender.metadata_table import MetadataColumns, hash_key
from likemind.recommender.methods.blend.sparse import Indices, SparseMatrix, find_first_indices
from likemind.recommender.ragged import Ragged


class ItemFeatures:
    """The attributes from `creators` to `orthographies` hold the first column of each item's group.

    An item without a creator, series or franchise is alone in its group.
    """

    def __init__(self, metadata: MetadataColumns, item_indices: Indices) -> None:
        """`item_indices` has the row of `metadata` for each column."""
        row_count = len(metadata.fields)

        def get_groups(name: str) -> Indices:
            groups = metadata.groups[name][item_indices]
            return find_first_indices(groups, row_count)[groups]

        self.creators, self.series, self.kinds = map(get_groups, ("creator", "series", "kind"))
        self.franchises, self.formats = map(get_groups, ("franchise", "format"))
        self.orthographies = get_groups("orthography")
        self.has_orthography = metadata.fields["orthography"][item_indices] != 0
        self.positions = metadata.fields["position"][item_indices]
        """In the series, or NaN."""
        self.has_kind = metadata.fields["kind"][item_indices] != hash_key(None)
        self.is_book = metadata.fields["is_book"][item_indices]
        self.years = metadata.fields["year"][item_indices]
        """NaN if unknown."""
        words = Ragged(metadata.word_indices, metadata.words.offsets)[item_indices]
        self.title_words = SparseMatrix.from_rows(words, int(metadata.word_indices.max(initial=-1)) + 1)
