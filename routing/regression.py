"""The fitted regressions: one output for each skill and one for "no skill"."""

from dataclasses import dataclass

import numpy as np

from skillway.routing.arrays import Floats, Rows


@dataclass(frozen=True)
class Regression:
    """Solving takes cubic time, so a large catalog's skills are fitted in blocks, each on the rows nearest to it."""

    rows: Rows
    """For each block, the rows that it was fitted on."""
    weights: Floats
    """Of shape (blocks, outputs of a block, rows of a block)."""
    intercepts: Floats
    outputs: Rows
    """Of shape (2, skills): among all blocks' outputs, each skill's own, and its block's "no skill"."""

    def scores(self, similarities: Floats) -> Floats:
        """For each skill, its own score and that of "no skill", from the request's similarity to every row."""
        by_block = similarities if len(self.rows) == 1 else similarities.take(self.rows)  # a lone block has every row
        outputs: Floats = np.matvec(self.weights, by_block) + self.intercepts
        return outputs.take(self.outputs)
