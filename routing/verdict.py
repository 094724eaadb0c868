"""What the router makes of one stretch of text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from skillway.routing.arrays import Floats, Rows
from skillway.routing.calibration import probabilities
from skillway.routing.scorer import Evidence

MOST_SKILLS = 10
# A runner-up is shortlisted if it is this likely, as a share of the best skill's probability.
_RUNNER_UP = 0.01
# Regression scores add up where probabilities compete, so they show a second topic within one clause.
_SECOND_TOPIC = 0.2


@dataclass
class Verdict:
    text: str
    evidence: Evidence
    skills: Floats
    categories: list[float]
    """These two hold probabilities."""
    confidence: float
    """The probability of the best category."""
    chosen: int | None
    """The best skill of that category, if it reaches the threshold."""

    @classmethod
    def of(cls, text: str, evidence: Evidence, category_of: Rows, threshold: float) -> Self:
        skills = probabilities(evidence)
        categories = np.bincount(category_of, skills).tolist()
        confidence, chosen = max(categories), None
        if confidence >= threshold:
            category, chosen = categories.index(confidence), int(skills.argmax())
            if category_of.item(chosen) != category:
                chosen = int(np.where(category_of == category, skills, -1).argmax())
        return cls(text, evidence, skills, categories, min(confidence, 1.0), chosen)

    @cached_property
    def candidates(self) -> list[tuple[int, float]]:
        """The likeliest skills with their probabilities, best first."""
        best = (-self.skills).argsort()[:MOST_SKILLS]
        return list(zip(best.tolist(), self.skills.take(best).tolist(), strict=True))

    def contenders(self, category_of: Rows) -> list[int]:
        """The candidates that may be meant: those close to the best, and the best of each further topic."""
        best, evidence = self.candidates[0][1], self.evidence
        found = [] if self.chosen is None else [self.chosen]
        for at, probability in self.candidates:
            # A skill with few examples is easily underrated, so it needs less.
            is_close = probability >= best * _RUNNER_UP ** (1 + evidence.sparseness.item(at) ** 2)
            if is_close or (
                evidence.score.item(at) >= _SECOND_TOPIC and category_of.item(at) not in map(category_of.item, found)
            ):
                found.append(at)
        return found
