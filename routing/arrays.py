"""The kinds of array that routing passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]


def unit(vectors: Floats) -> Floats:
    """Scale each row to length one; a row of zeros stays as it is."""
    if vectors.size == vectors.shape[-1]:  # A request brings one row, for which this is quicker.
        return np.asarray(vectors * float(np.vdot(vectors, vectors) + 1e-18) ** -0.5)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
