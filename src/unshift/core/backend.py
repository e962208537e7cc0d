"""The operations that the Array API standard lacks, for NumPy, SciPy's sparse arrays and torch.

NumPy and SciPy each ship a BLAS whose idle threads spin while the other one works. Only SciPy has the
factorisations that we need, so large products go through `matmul`, which stays in SciPy's.

Apple's GPUs have no float64, and lack sparse products and most factorisations. That work goes to the CPU.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, is_torch_array
from scipy import linalg, sparse

Array: TypeAlias = Any

# Products with fewer multiplications than this run on one thread in either BLAS.
_SMALL_PRODUCT = 2**16
# SciPy multiplies a sparse array by up to this many vectors faster one at a time.
_FEW_VECTORS = 4
# From this share of stored entries on, BLAS beats a sparse product; but it gets no more entries than these.
_FILLED_FOR_BLAS, _MOST_FILLED_IN = 0.1, 2**26


def namespace(X: Array) -> Any:
    """The Array API module for `X`; NumPy for a sparse array."""
    return array_namespace(X) if is_torch_array(X) else np


def on_gpu(X: Array) -> bool:
    return is_torch_array(X) and X.device.type != "cpu"


def has_double(device: Any) -> bool:
    """Whether a torch device can hold float64."""
    return device.type != "mps"


def _is_limited(X: Array) -> bool:
    return is_torch_array(X) and not has_double(X.device)


def _unlimited(X: Array) -> Array:
    """`X` where every operation can be had."""
    return X.cpu() if _is_limited(X) else X


def to_device(X: Array, device: Any) -> Array:
    """A tensor on a torch device, in its own precision if the device has that."""
    is_too_wide = X.dtype == namespace(X).float64 and not has_double(device)
    return (X.float() if is_too_wide else X).to(device)


def to_numpy(X: Array) -> Array:
    """`X` in main memory; a sparse array stays sparse."""
    return X.detach().cpu().numpy() if is_torch_array(X) else X


def like(values: Array, reference: Array) -> Array:
    """`values` in the library and precision of `reference`, and on its device."""
    if is_torch_array(reference):
        if isinstance(values, np.ndarray):
            values = values.copy()  # torch takes neither read-only memory nor negative strides
        elif is_torch_array(values):
            values = to_device(values, reference.device)
        return namespace(reference).asarray(values, dtype=reference.dtype, device=reference.device)
    return np.asarray(to_numpy(values), dtype=reference.dtype)


def with_entries(X: Array, entries: np.ndarray) -> sparse.csr_array:
    """Sparse rows like the CSR array `X`, with other stored entries. The two share their indices."""
    result = sparse.csr_array((entries, X.indices, X.indptr), shape=X.shape)
    if not X.has_canonical_format:  # SciPy would sort the shared indices in place
        return result.copy()
    result.has_canonical_format = True
    return result


def _as_type(X: Array, dtype: type) -> Array:
    if sparse.issparse(X) and X.format == "csr" and X.dtype != dtype:
        return with_entries(X, X.data.astype(dtype))
    return X.astype(dtype, copy=False)


def single(X: Array) -> Array:
    """`X` as float32; not a copy if it already is."""
    return X.float() if is_torch_array(X) else _as_type(X, np.float32)


def double(X: Array) -> Array:
    """`X` as float64; not a copy if it already is. It leaves a device that has none, so use `like` after."""
    return _unlimited(X).double() if is_torch_array(X) else _as_type(X, np.float64)


def dense(X: Array) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def multiplies_faster_dense(X: Array) -> bool:
    """Whether sparse rows that many products will read are best filled in first."""
    size = X.shape[0] * X.shape[1]
    return sparse.issparse(X) and X.nnz >= _FILLED_FOR_BLAS * size and size <= _MOST_FILLED_IN


def stack(parts: Sequence[Array], axis: int = 0) -> Array:
    """Concatenate; the result is sparse if any part is."""
    if any(sparse.issparse(part) for part in parts):
        return (sparse.hstack if axis else sparse.vstack)([sparse.csr_array(p) for p in parts], format="csr")
    return namespace(parts[0]).concat(list(parts), axis=axis)


def exp_in_place(X: Array) -> Array:
    return X.exp_() if is_torch_array(X) else np.exp(X, out=X)


def add_to_diagonal(matrix: Array, value: float) -> Array:
    """Add `value` to the diagonal of a square matrix, in place."""
    diagonal = matrix.diagonal() if is_torch_array(matrix) else np.einsum("ii->i", matrix)
    diagonal += value
    return matrix


def _blas_operand(X: np.ndarray) -> tuple[np.ndarray, bool]:
    """`X` in Fortran order, without a copy where that is possible, and whether it was transposed."""
    return (X, False) if X.flags.f_contiguous else (X.T, True)


def matmul(A: Array, B: Array) -> Array:
    """`A @ B` as a dense array. Either may be sparse, or a SciPy `LinearOperator`."""
    if sparse.issparse(A) and _is_limited(B):
        return like(A @ to_numpy(B), B)
    if is_torch_array(B):
        return (_torch_sparse(A, B) if sparse.issparse(A) else A) @ B
    if sparse.issparse(A) and isinstance(B, np.ndarray) and B.ndim == 2 and 0 < B.shape[1] <= _FEW_VECTORS:
        return np.stack([A @ vector for vector in B.T], axis=1)
    if not (isinstance(A, np.ndarray) and isinstance(B, np.ndarray)) or A.ndim != 2:
        return dense(A @ B)
    if B.ndim == 1:
        return matmul(A, B[:, None])[:, 0]
    if A.size * B.shape[1] < _SMALL_PRODUCT:
        return A @ B
    (a, trans_a), (b, trans_b) = _blas_operand(B.T), _blas_operand(A.T)
    return linalg.get_blas_funcs("gemm", (a, b))(1, a, b, trans_a=trans_a, trans_b=trans_b).T


def _torch_sparse(A: Array, reference: Array) -> Array:
    import torch

    A = A.tocoo()
    places = torch.asarray(np.stack(A.coords), device=reference.device)
    return torch.sparse_coo_tensor(places, like(A.data, reference), A.shape, check_invariants=False)


def gram(X: Array) -> Array:
    """`X.T @ X`, at half the cost of a general product."""
    if not isinstance(X, np.ndarray) or X.size * X.shape[1] < _SMALL_PRODUCT:
        return matmul(X.T, X)
    a, transposed = _blas_operand(X.T)
    upper = linalg.get_blas_funcs("syrk", (a,))(1, a, trans=transposed)
    full = upper + upper.T
    np.fill_diagonal(full, upper.diagonal())
    return full


def top_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """The `count` largest eigenvalues of a symmetric matrix, in falling order, and their vectors."""
    xp, size = namespace(matrix), matrix.shape[0]
    first = max(size - count, 0)
    if is_torch_array(matrix):
        values, vectors = (like(part, matrix) for part in xp.linalg.eigh(_unlimited(matrix)))
    elif 8 * count < size:
        values, vectors = linalg.eigh(matrix, subset_by_index=(first, size - 1), check_finite=False)
        first = 0
    else:  # beyond a small share of the spectrum, all of it by divide and conquer is quicker
        values, vectors = linalg.eigh(matrix, driver="evd", check_finite=False)
    return xp.flip(values[first:], axis=0), xp.flip(vectors[:, first:], axis=1)


def solver(matrix: Array) -> Callable[[Array], Array]:
    """Factor a square matrix once, overwriting it, and return the map from B to matrix⁻¹ B."""
    if is_torch_array(matrix):
        import torch

        solve = partial(torch.linalg.lu_solve, *torch.linalg.lu_factor(_unlimited(matrix)))
        return lambda B: like(solve(_unlimited(B)), B)
    a, transposed = _blas_operand(matrix)
    factors = linalg.lu_factor(a, overwrite_a=True, check_finite=False)
    return partial(linalg.lu_solve, factors, trans=int(transposed), check_finite=False)


def cholesky(matrix: Array) -> Array:
    """The lower triangular L with L Lᵀ = matrix."""
    if is_torch_array(matrix):
        return like(namespace(matrix).linalg.cholesky(_unlimited(matrix)), matrix)
    return linalg.cholesky(matrix.T, lower=True, check_finite=False)


def solve_triangular(lower: Array, B: Array, *, transpose: bool = False) -> Array:
    """L⁻¹ B, or L⁻ᵀ B, for a lower triangular L. `B` may be overwritten."""
    if is_torch_array(lower):
        import torch

        return torch.linalg.solve_triangular(lower.T if transpose else lower, B, upper=transpose)
    return linalg.solve_triangular(
        lower, B, lower=True, trans=int(transpose), overwrite_b=True, check_finite=False
    )


def top_k(scores: Array, count: int) -> tuple[Array, Array]:
    """The `count` largest entries of each row and their columns, in no particular order."""
    if is_torch_array(scores):
        return scores.topk(count, dim=1, sorted=False)
    n_rows, width = scores.shape
    depth = int((width / count) ** 0.5)
    if depth < 4:
        columns = np.argpartition(scores, -count, axis=1)[:, -count:]
        return np.take_along_axis(scores, columns, axis=1), columns
    # Maxima are far cheaper than partitions, and the k best entries lie in the k groups with the best maxima.
    groups = width // depth
    maxima = scores[:, : depth * groups].reshape(n_rows, depth, groups).max(axis=1)
    best = np.argpartition(maxima, -count, axis=1)[:, -count:]
    members = (best[:, None, :] + groups * np.arange(depth)[:, None]).reshape(n_rows, -1)
    ungrouped = np.broadcast_to(np.arange(depth * groups, width), (n_rows, width - depth * groups))
    candidates = np.concatenate([members, ungrouped], axis=1)
    values = scores.ravel().take(candidates + width * np.arange(n_rows)[:, None])
    kept = np.argpartition(values, -count, axis=1)[:, -count:]
    return np.take_along_axis(values, kept, axis=1), np.take_along_axis(candidates, kept, axis=1)
