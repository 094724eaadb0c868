"""What the router makes of one stretch of text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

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
    categories: NDArray[np.float64]
    """These two hold probabilities."""
    confidence: float
    """The probability of the best category."""
    chosen: int | None
    """The best skill of that category, if it reaches the threshold."""

    @classmethod
    def of(cls, text: str, evidence: Evidence, category_of: Rows, threshold: float) -> Self:
        skills = probabilities(evidence)
        categories: NDArray[np.float64] = np.bincount(category_of, skills)  # type: ignore[assignment]
        category = categories.argmax()
        confidence = min(categories.item(category), 1.0)
        chosen = int(np.where(category_of == category, skills, -1).argmax()) if confidence >= threshold else None
        return cls(text, evidence, skills, categories, confidence, chosen)

    @cached_property
    def candidates(self) -> list[tuple[int, float]]:
        """The likeliest skills with their probabilities, best first."""
        return ranked(self.skills, MOST_SKILLS)

    def contenders(self, category_of: Rows) -> list[int]:
        """The skills that may be meant: those close to the best, and the best of each further topic."""
        best, evidence = self.candidates[0][1], self.evidence
        found = [] if self.chosen is None else [self.chosen]
        for at, probability in self.candidates:
            # A skill with few examples is easily underrated, so it needs less.
            is_close = probability >= best * _RUNNER_UP ** (1 + evidence.sparseness.item(at) ** 2)
            if is_close or (evidence.score.item(at) >= _SECOND_TOPIC and category_of[at] not in category_of[found]):
                found.append(at)
        return found


def ranked(values: NDArray[np.floating], most: int | None = None) -> list[tuple[int, float]]:
    """Positions with their values, the greatest first."""
    order = (-values).argsort(kind="stable")[:most]
    return list(zip(order.tolist(), values[order].tolist(), strict=True))
