"""Square roots of positive definite matrices.

For a large, well-conditioned one, a few shifted inverses are quicker than its eigenvectors. x^(−½) is an
integral of 1 / (x + t) over t, and Jacobi's elliptic functions make the midpoint rule converge geometrically.
"""

from math import ceil, log, pi

import numpy as np
from scipy import linalg, special

from .backend import add_to_diagonal, gram, top_eigenpairs

# The relative error allowed, and the sizes and numbers of inverses at which they beat eigenvectors.
_TOLERANCE, _LEAST_SIZE, _MOST_INVERSES = 1e-3, 512, 5


def _quadrature(least: float, most: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights w and shifts t for which Σ w / (x + t) is x^(−½), for any x from `least` to `most`."""
    step = special.ellipkm1(least / most) / count
    sn, cn, dn, _ = special.ellipj(step * (np.arange(count) + 0.5), 1 - least / most)
    return 2 * step * least**0.5 / pi * dn / cn**2, least * (sn / cn) ** 2


def matrix_root(matrix: np.ndarray, least: float, *, inverse: bool = False) -> np.ndarray:
    """The symmetric square root, or its inverse, of a matrix with no eigenvalue below `least` > 0."""
    most = max(float(np.sqrt(np.einsum("ij,ij->", matrix, matrix))), 2 * least)
    count = ceil(log(4 / _TOLERANCE) * log(16 * most / least) / (2 * pi**2))
    if len(matrix) < _LEAST_SIZE or count > _MOST_INVERSES:
        values, vectors = top_eigenpairs(matrix, len(matrix))
        return gram((vectors * values.clip(least) ** (-0.25 if inverse else 0.25)).T)
    weights, shifts = _quadrature(least, most, count)
    factor, invert = linalg.get_lapack_funcs(("potrf", "potri"), (matrix,))
    lower = np.zeros_like(matrix.T, order="F")
    for weight, shift in zip(weights.tolist(), shifts.tolist(), strict=True):
        part, failed = factor(add_to_diagonal(matrix.T.copy(order="F"), shift), lower=True, overwrite_a=True)
        if failed:
            raise linalg.LinAlgError(f"The matrix has an eigenvalue below {least}.")
        part = invert(part, lower=True, overwrite_c=True)[0]
        part *= weight if inverse else -weight * shift  # x^½ = x × x^(−½) = Σ w (1 − t / (x + t))
        lower += part
    full = lower + lower.T
    np.fill_diagonal(full, lower.diagonal() + (0 if inverse else weights.sum()))
    return full
