"""Transfer component analysis (Pan, Tsang, Kwok and Yang 2011)."""

from typing import Literal

import numpy as np

from ..core.backend import double, like, matmul, to_numpy
from ..core.distances import sample_gaps
from ..core.kernel_rows import kernel_rows
from ..core.kernels import KERNELS
from ..core.subspaces import principal_components
from ..steps import PerDomain, Scale, ScaledKernelProduct, Shift
from .base import Transformer
from .domains import Domains
from .samples import in_like_units, pooled_sample
from .settings import approximates, check_choice, check_number

_EXACT_ROWS = 3000
# K's spectrum falls so fast that beyond this size iteration is as good as a full decomposition.
_EXACT_SIZE = 256


class TCA(Transformer):
    """Kernel components that keep the rows' variance while the two domains' means stay close.

    They are the leading eigenvectors of (K L K + μI)⁻¹ K H K. One map serves both domains, and its output is
    centred.

    Parameters
    ----------
    n_components : int, default 20
        Reduced to what the data supports.
    kernel : {"rbf", "linear", "poly"}, default "rbf"
        exp(−γ‖a − b‖²), γ aᵀb or (1 + γ aᵀb)².
    gamma : "auto" or float, default "auto"
        γ. "auto" is one over the rows' total variance for "rbf", and over their mean squared length
        otherwise.
    ridge : float, default 1
        The paper's μ. The smaller it is, the closer the means; the larger, the nearer this is to kernel PCA.
    rescale : "auto" or bool, default "auto"
        Whether to bring all columns to one size first. "auto" does so if their units are far apart.
    approximate : "auto" or bool, default "auto"
        Whether to use `n_landmarks` and `max_rows`, which make the cost linear in rows. "auto" does so above
        3,000 rows.
    n_landmarks : int, default 1024
        The rows that the approximate form takes the kernel against.
    max_rows : int, default 5000
        The most rows of each domain that it fits on.

    Attributes
    ----------
    kernel_ : KernelRows
        The kernel, with its `centres`.
    dual_coef_ : (n_centres, n_components) array
    intercept_ : (n_components,) array
    column_factors_ : (n_features,) array or None
        What the columns are multiplied by first.

    Examples
    --------
    >>> import numpy as np
    >>> from unshift import TCA
    >>> X, X_target = np.random.default_rng(0).normal(size=(2, 50, 12))
    >>> TCA(n_components=3).fit(X, X_target=X_target).transform(X_target).shape
    (50, 3)
    """

    _output_scaling = "shared"

    def __init__(
        self,
        n_components: int = 20,
        kernel: str = "rbf",
        *,
        gamma: float | Literal["auto"] = "auto",
        ridge: float = 1.0,
        rescale: bool | Literal["auto"] = "auto",
        approximate: bool | Literal["auto"] = "auto",
        n_landmarks: int = 1024,
        max_rows: int = 5000,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.ridge = ridge
        self.rescale = rescale
        self.approximate = approximate
        self.n_landmarks = n_landmarks
        self.max_rows = max_rows

    def _fit(self, domains: Domains) -> None:
        for name in ("n_components", "n_landmarks", "max_rows"):
            check_number(self, name, 1, whole=True)
        check_number(self, "gamma", above=True, also=["auto"])
        check_number(self, "ridge", above=True)
        check_choice(self, "kernel", KERNELS)
        approximate = approximates(self, domains, above=_EXACT_ROWS)
        domains, self.column_factors_ = in_like_units(self, domains)
        rows, kept = pooled_sample(domains, self.max_rows if approximate else None)
        most = self.n_landmarks if approximate else None
        self.kernel_ = kernel_rows(self.kernel, rows, self.gamma, most, width=1, n_source=len(kept))
        matrix = self.kernel_.matrix(rows)
        n_rows, n_centres = matrix.shape
        # Each centre stands for this many columns of the whole K.
        stretch = n_rows / n_centres
        axis, shrink = np.zeros(n_centres), 0.0
        if domains.adapting:
            gaps = like(sample_gaps(len(kept), n_rows - len(kept)), matrix)
            axis, shrink = _shrinkage(double(to_numpy(matmul(matrix.T, gaps))), self.ridge / stretch)
            matrix -= matmul(matrix, like(axis, matrix))[:, None] * like(shrink * axis, matrix)
        found = principal_components(matrix, self.n_components, _EXACT_SIZE)
        directions = stretch**0.5 * found.directions if found.directions.size else np.zeros((n_centres, 1))
        self.dual_coef_ = directions - np.outer(shrink * axis, matmul(directions.T, axis))
        self.intercept_ = -matmul(directions.T, found.mean)
        self.steps_ = PerDomain.shared(
            Scale.if_any(self.column_factors_),
            ScaledKernelProduct(self.kernel_, self.dual_coef_),
            Shift(self.intercept_),
        )


def _shrinkage(gap: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    """The unit vector u and the c for which I − c u uᵀ is (I + K L K / μ)^(−½).

    K L K is the outer product of `gap`, so TCA is PCA of K's rows once they are shrunk along that one axis.
    """
    length = float(np.sqrt(np.sum(gap**2)))
    return gap / (length or 1), 1 - (1 + length**2 / ridge) ** -0.5
