"""A fitted catalog, and the evidence that it draws from a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skillway.routing.arrays import Floats, Rows
from skillway.routing.encoders import Encoder
from skillway.routing.exclusions import Exclusions
from skillway.routing.lexicon import Lexicon
from skillway.routing.near_misses import NearMisses
from skillway.routing.ngrams import wording_of
from skillway.routing.regression import Regression
from skillway.routing.space import Space


class Evidence(NamedTuple):
    """The arrays hold one value for each skill."""

    score: Floats
    """The skill's regression: about 1 on its own texts, 0 on all others."""
    none_score: Floats
    """The regression for "no skill", as fitted beside that skill."""
    centroid: Floats
    """The cosine with the mean of the skill's texts."""
    nearest: Floats
    """The similarity to the nearest of the skill's texts."""
    excluded: Floats | float
    near_miss: Floats | float
    """These two are log odds against it, from its "not for" cases and from its category's near misses."""
    coverage: Floats
    """The share of the request's words that its texts hold."""
    mention: Floats
    """The share of its name and description that the request holds."""
    cohesion: Floats
    """How alike its texts are. A narrow skill must match better than a broad one."""
    sparseness: Floats
    """1 with no examples, falling towards 0 with many."""
    mean_sparseness: float
    small_talk: float
    """How much more the request is like small talk than like any skill's text or other request. Often 0."""
    known: float
    """The share of the request's words found in any text at all."""
    words: int
    static: bool
    """It comes from the default encoder alone, whose cosines run lower."""


@dataclass(frozen=True)
class Scorer:
    """Only arrays, so that it can be cached without pickle. A row is a text that it was fitted on."""

    space: Space
    vectors: Floats
    """The compact embedding of each row."""
    lexicon: Lexicon
    starts: Rows
    """Skill i has the rows from starts[i] up to starts[i + 1]."""
    regression: Regression
    exclusions: Exclusions
    near_misses: NearMisses
    small_talk: Rows
    other_requests: Rows
    """These two are the everyday texts that no skill serves."""
    centroids: Floats
    cohesion: Floats
    sparseness: Floats

    @cached_property
    def _mean_sparseness(self) -> float:
        return float(self.sparseness.mean())

    def weigh(self, texts: Sequence[str], encoder: Encoder) -> list[Evidence]:
        return list(map(self._weigh, texts, self.space.embed(texts, encoder)))

    def _weigh(self, text: str, vector: Floats) -> Evidence:
        wording = wording_of(text)
        overlap = self.lexicon.overlap(wording)
        similarities = self.space.similarity(self.vectors @ self.space.compact(vector), overlap.cosines)
        centroid = self.centroids @ vector
        nearest = np.maximum.reduceat(similarities[: self.starts[-1]], self.starts[:-1])
        scores = self.regression.scores(similarities)
        return Evidence(
            score=scores[0],
            none_score=scores[1],
            centroid=centroid,
            nearest=nearest,
            excluded=self.exclusions.objection(text, len(nearest)),
            near_miss=self.near_misses.objection(similarities, nearest),
            coverage=overlap.coverage,
            mention=overlap.mention,
            cohesion=self.cohesion,
            sparseness=self.sparseness,
            mean_sparseness=self._mean_sparseness,
            small_talk=self._small_talk(similarities, nearest),
            known=overlap.known,
            words=wording.words,
            static=self.space.is_static,
        )

    def _small_talk(self, similarities: Floats, nearest: Floats) -> float:
        lead = float(np.maximum.reduce(similarities.take(self.small_talk), initial=0))
        if lead < 0.15:
            return 0.0
        return max(lead - float(max(1.2 * nearest.max(), similarities[self.other_requests].max(initial=0))), 0.0)
