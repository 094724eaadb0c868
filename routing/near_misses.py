"""Hold back a request that is like a near miss: what one order skill cannot do, nor can the next."""

from dataclasses import dataclass

import numpy as np

from skillway.routing.arrays import Floats, Rows


@dataclass(frozen=True)
class NearMisses:
    rows: Rows
    row_categories: Rows
    skill_categories: Rows

    def objection(self, similarities: Floats, nearest: Floats) -> Floats | float:
        """Log odds against each skill, from the request's similarity to every row and to each skill's nearest."""
        if not len(self.rows):
            return 0.0
        nearest_miss = np.zeros(len(nearest), np.float32)
        np.maximum.at(nearest_miss, self.row_categories, similarities[self.rows])
        # Doubt begins once a request is nearly as like a near miss as like the skill's own texts.
        return np.asarray(10 * np.maximum(nearest_miss[self.skill_categories] - 0.7 * nearest, 0))
