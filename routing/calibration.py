"""Turn evidence into probabilities that mean the same on any catalog.

Two questions are asked apart: which skill fits best, and whether any does. The weights were fitted once, on
catalogs of 1 to 179 skills with 0 to 57 examples each, so a catalog needs no examples of its own to be calibrated.
"""

from math import log, log1p
from operator import mul

import numpy as np

from skillway.routing.arrays import Floats
from skillway.routing.scorer import Evidence

# Printed by `benchmarks/routing.py DATA --calibrate`.
RANK_WEIGHTS = {
    "score": [15.3, 8.6],
    "centroid": [10.1, 17.5],
    "coverage": [6.3, -0.8],
    "mention": [4.7, 3.2],
    "cohesion": [-12.2, 4.6],
    "sparseness": [4.2, -1.0],
}
"""For any skill, and what is added for one without examples, which scores low even on its own requests."""
SCOPE_WEIGHTS = {
    "constant": 2.61,
    "none_score": -3.73,
    "score": 2.5,
    "coverage": 1.01,
    "coverage_by_sparseness": 4.66,
    "known": -2.48,
    "centroid": 3.12,
    "nearest": 5.02,
    "cohesion": -3.86,
    "sparseness": 6.43,
    "length": -0.8,
    "score_by_length": 2.34,
    "sparseness_by_skills": -0.65,
    "none_score_by_skills": 0.46,
    "static": 0.44,
}
_RANK_WEIGHTS = np.array(list(RANK_WEIGHTS.values()), np.float32).T
# Not fitted, as the sets have greetings for skills and few requests as short as "thanks".
_SMALL_TALK = 5


def probabilities(evidence: Evidence) -> Floats:
    """One for each skill. What is left of 1 belongs to "no skill"."""
    logits = skill_logits(evidence)
    best = int(logits.argmax())
    odds: Floats = np.exp(logits - logits[best])
    scope = sum(map(mul, SCOPE_WEIGHTS.values(), scope_features(evidence, best).values()))
    doubt = np.exp(evidence.excluded + evidence.near_miss + (_SMALL_TALK * evidence.small_talk - scope))
    odds /= np.add.reduce(odds) * (1 + doubt)
    return odds


def skill_logits(evidence: Evidence) -> Floats:
    sums = _RANK_WEIGHTS @ rank_signals(evidence)
    logits: Floats = sums[0] + sums[1] * evidence.sparseness - evidence.excluded / 3
    return logits


def rank_signals(evidence: Evidence) -> Floats:
    """What tells which skill fits best: a row for each of RANK_WEIGHTS."""
    signals = [
        np.tanh(2 * np.maximum(evidence.score, 0)),
        evidence.centroid,
        evidence.coverage,
        evidence.mention,
        evidence.cohesion,
        evidence.sparseness,
    ]
    # Among skills that all lack examples, no choice is as sure.
    return np.asarray(np.array(signals) / (1 + 0.8 * evidence.mean_sparseness))


def scope_features(evidence: Evidence, best: int) -> dict[str, float]:
    """What tells whether the best skill is good enough, in the order of SCOPE_WEIGHTS."""
    length, skills = log1p(evidence.words), log(len(evidence.score))
    score, none_score = evidence.score.item(best), evidence.none_score.item(best)
    coverage, sparseness = evidence.coverage.item(best), evidence.sparseness.item(best)
    return {
        "constant": 1.0,
        "none_score": none_score,
        "score": score,
        "coverage": coverage,
        "coverage_by_sparseness": coverage * sparseness,
        "known": evidence.known,
        "centroid": evidence.centroid.item(best),
        "nearest": evidence.nearest.item(best),
        "cohesion": evidence.cohesion.item(best),
        "sparseness": sparseness,
        "length": length,
        "score_by_length": score * length,
        "sparseness_by_skills": sparseness * skills,
        "none_score_by_skills": none_score * skills,
        "static": evidence.static,
    }
