"""The kinds of array that routing passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]


def unit(vectors: Floats) -> Floats:
    """Scale each row to length one; a row of zeros stays as it is."""
    if vectors.size == vectors.shape[-1]:  # A request brings one row, for which this is three times as quick.
        return vectors * float(np.vdot(vectors, vectors) + 1e-18) ** -0.5
    scaled: Floats = vectors / (np.sqrt(np.vecdot(vectors, vectors, keepdims=True)) + 1e-9)
    return scaled
