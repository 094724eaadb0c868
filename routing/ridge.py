"""Solve the kernel ridge regressions."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgError, cho_factor, cho_solve, eigvalsh

from skillway.routing.arrays import Floats, Rows
from skillway.routing.regression import Regression

CLAIM = 0.45
"""A skill with many examples that scores this much on another text is taken to serve it."""
_RIDGE = 0.1
# Added to every similarity, which gives the regression an intercept.
_BIAS = 0.3
# A catalog of this many rows is solved whole. A larger one's blocks hold so many rows, at most so many their own.
_WHOLE_ROWS = 3200
_BLOCK_ROWS, _OWN_ROWS = 1600, 800
# A wide encoder would make parting the skills slow, and the start of its vectors is enough.
_PARTING_WIDTH = 256


class Block(NamedTuple):
    skills: Rows
    rows: Rows


def plan_blocks(owners: Rows, vectors: Floats, centroids: Floats) -> list[Block]:
    """`owners` and `vectors` give each row's skill and embedding."""
    skills = np.arange(len(centroids))
    if len(owners) <= _WHOLE_ROWS:
        return [Block(skills, np.arange(len(owners)))]
    blocks, sizes = [], np.bincount(owners)
    for group in _alike(skills, sizes, centroids[:, :_PARTING_WIDTH]):
        is_own = np.isin(owners, group)
        turns = np.where(is_own, -1, _turns(np.where(is_own, np.inf, -centroids[group] @ vectors.T), sizes[group]))
        size = max(_BLOCK_ROWS, is_own.sum() + _BLOCK_ROWS - _OWN_ROWS)
        blocks.append(Block(group, np.sort(np.argsort(turns)[:size])))
    return blocks


def _turns(distances: Floats, sizes: Rows) -> Floats:
    """When each row is picked, if the skills pick their nearest rows in turn, each at the pace of its own size.

    By distance alone, a family of look-alike skills would fill the block, and the others would meet no rival.
    """
    nearest = np.argpartition(distances, _OWN_ROWS, axis=1)[:, :_OWN_ROWS]
    ranks = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1).argsort(axis=1)
    turns = np.full(distances.shape[1], np.inf, np.float32)
    np.minimum.at(turns, nearest, (ranks / sizes[:, None]).astype(np.float32))
    return turns


def _alike(skills: Rows, sizes: Rows, centroids: Floats) -> Iterator[Rows]:
    """Part the skills along the direction in which they differ most, until each group is small enough."""
    groups = min(-(-sizes[skills].sum() // _OWN_ROWS), len(skills))
    if groups == 1:
        yield skills
        return
    spread = centroids[skills] - centroids[skills].mean(axis=0)
    ordered = skills[np.argsort(spread @ np.linalg.eigh(spread.T @ spread).eigenvectors[:, -1])]
    for part in np.split(ordered, [len(skills) * (groups // 2) // groups]):
        yield from _alike(part, sizes, centroids)


def solve_blocks(
    blocks: Sequence[Block], kernel: Callable[[Rows], Floats], owners: Rows, positives: int, claims: Floats
) -> tuple[Regression, NDArray[np.bool_]]:
    """The rows are `positives` skill texts, then negative cases, then one everyday text for each row of `claims`.

    Also returns which everyday texts a skill claimed.
    """
    everyday = len(owners) + np.arange(len(claims))
    height = max(len(block.skills) for block in blocks) + 1
    rows = np.zeros((len(blocks), max(len(block.rows) for block in blocks) + len(everyday)), np.intp)
    weights = np.zeros((len(blocks), height, rows.shape[1]), np.float32)
    outputs = np.zeros((2, claims.shape[1]), np.intp)
    claimed = np.zeros(len(everyday), bool)
    for at, (skills, chosen) in enumerate(blocks):
        used = np.concatenate([chosen, everyday])
        owned = owners[chosen, None] == skills
        solved, taken = _solve(kernel(used), owned, int((chosen < positives).sum()), claims[:, skills])
        rows[at, : len(used)] = used
        weights[at, : len(skills) + 1, : len(used)] = solved.T
        outputs[0, skills] = at * height + np.arange(len(skills))
        outputs[1, skills] = at * height + len(skills)
        claimed |= taken
    return Regression(rows, weights, _BIAS * weights.sum(axis=2), outputs), claimed


def _solve(
    kernel: Floats, owned: NDArray[np.bool_], positives: int, claims: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """One block. `owned` marks the skill of each row that is not everyday text."""
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    targets = np.zeros((len(kernel), owned.shape[1] + 1), np.float32)
    targets[:positives, :-1] = owned[:positives]
    predicted = kernel[positives:, :positives] @ _divide(targets[:positives, :-1], kernel[:positives, :positives])

    # What one skill is not for may be another's job: that one keeps its score.
    cases = len(owned) - positives
    served = np.where(predicted[:cases] > CLAIM / 2, predicted[:cases], 0)
    targets[positives : len(owned), :-1] = np.where(owned[positives:], 0, served)
    targets[positives:, -1] = 1 - targets[positives:, :-1].sum(axis=1).clip(max=1)

    claimed = np.asarray((predicted[cases:] > claims).any(axis=1))
    # A vast ridge on a row is the same as leaving it out.
    dropped = len(owned) + np.flatnonzero(claimed)
    kernel[dropped, dropped] = 1e6
    kernel += _BIAS
    return _divide(targets, kernel), claimed


def _divide(targets: Floats, kernel: Floats) -> Floats:
    try:
        # The kernel is symmetric, and LAPACK takes its transpose without reordering it.
        factor = cho_factor(kernel.T, lower=True, check_finite=False)
    except LinAlgError:
        # Our similarity is not quite a true kernel, and among many look-alike texts that outweighs the ridge.
        [lowest] = eigvalsh(kernel.astype(np.float64), subset_by_index=[0, 0])
        factor = cho_factor(kernel + (_RIDGE - lowest) * np.eye(len(kernel)), lower=True)
    return np.asarray(cho_solve(factor, targets, check_finite=False), np.float32)
