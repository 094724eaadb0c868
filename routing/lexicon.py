"""How much of a request's wording each text and each skill shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skillway.routing.arrays import Floats, Rows
from skillway.routing.ngrams import FIRST_PAIR, FIRST_STEM, Wording

# Beside a stem, a run of letters weighs this much, and may be in this share of as many texts.
_LETTER_WORTH = 0.5
# An n-gram in more texts than both of these says little, and visiting them all would slow every request.
_MOST_TEXTS, _MOST_SHARE = 180, 0.06
_TOTALS = 3


class Overlap(NamedTuple):
    cosines: Floats
    """With each text, by TF-IDF."""
    coverage: Floats
    """The share of the request's stems that each skill's texts hold, rare ones counting more."""
    known: float
    """The share that any text holds."""
    mention: Floats
    """The other way round: the share of the stems of each skill's name and description that the request holds."""


@dataclass(frozen=True)
class Lexicon:
    """Every measure of overlap is a sum over the request's n-grams, so one sparse table gives them all in one pass.

    It has a row for each n-gram. Its columns are the texts, the skills twice, and three totals that scale the others.
    scipy could hold it, but takes too long to import for a warm start.
    """

    grams: NDArray[np.int64]
    starts: Rows
    """The row of grams[i] is columns[starts[i]:starts[i + 1]], with the values at the same places."""
    columns: NDArray[np.int32]
    values: Floats
    sizes: Rows
    """The numbers of texts and of skills."""

    @classmethod
    def build(cls, texts: Sequence[Wording], starts: Rows, first_examples: Rows) -> tuple[Self, Any]:
        """Skill i has the texts from starts[i] up to starts[i + 1]. Those before first_examples[i] describe it.

        Also gives the texts' sparse TF-IDF vectors.
        """
        from scipy.sparse import csr_array, hstack

        grams, found, spread = np.unique(
            np.concatenate([text.grams for text in texts]), return_inverse=True, return_counts=True
        )
        holder = np.repeat(np.arange(len(texts)), [len(text.grams) for text in texts])
        worth = np.where(grams < FIRST_STEM, _LETTER_WORTH, 1)
        idf = (1 + np.log((1 + len(texts)) / (1 + spread))) ** 0.7 * worth
        idf[spread > max(_MOST_TEXTS, _MOST_SHARE * len(texts)) * worth] = 0
        weights = idf[found] / (np.sqrt(np.bincount(holder, idf[found] ** 2))[holder] + 1e-9)
        vectors = csr_array((weights.astype(np.float32), (holder, found)))
        vectors.eliminate_zeros()

        is_stem = (grams >= FIRST_STEM) & (grams < FIRST_PAIR)
        # All texts after the skills' own count as one more skill.
        skill = np.searchsorted(starts, holder, side="right") - 1
        describes = holder < np.append(first_examples, 0)[skill]
        held, described = (
            csr_array((marks, (found, skill)), shape=(len(grams), len(starts)))
            for marks in (is_stem[found], is_stem[found] & describes)
        )
        rarity = is_stem * (1 - np.log(held.sum(axis=1).clip(min=1)) / np.log(len(starts) + 1))
        coverage, mention = (marks[:, :-1] * rarity[:, None] ** power for marks, power in [(held, 1), (described, 2)])

        totals = csr_array(np.column_stack([idf**2, rarity, is_stem]))
        parts = [vectors.T * idf[:, None], coverage, mention / (mention.sum(axis=0) + 1e-9), totals]
        table = hstack(parts, "csr", np.float32)
        table.eliminate_zeros()
        sizes = np.array([len(texts), len(starts) - 1])
        return cls(grams, table.indptr.astype(np.intp), table.indices.astype(np.int32), table.data, sizes), vectors

    def overlap(self, request: Wording) -> Overlap:
        at = self.grams.searchsorted(request.grams)
        at = at[self.grams.take(at, mode="clip") == request.grams]
        ends = self.starts.take(at + 1)
        lengths = ends - self.starts.take(at)
        entries = (ends - lengths.cumsum()).repeat(lengths)
        entries += np.arange(len(entries))
        texts, skills = self.sizes.tolist()
        width = texts + 2 * skills + _TOTALS
        sums = np.bincount(self.columns.take(entries), self.values.take(entries), width).astype(np.float32)
        squared_length, rarity, known = sums[-_TOTALS:].tolist()
        unknown = request.distinct_stems - known
        return Overlap(
            sums[:texts] / (squared_length**0.5 + 1e-9),
            sums[texts : texts + skills] / (rarity + unknown + 1e-9),
            known / max(request.distinct_stems, 1),
            sums[texts + skills : -_TOTALS],
        )
