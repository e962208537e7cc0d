"""Manifold Embedded Distribution Alignment (Wang, Feng, Chen, Yu, Huang and Yu 2018)."""

from typing import Literal

import numpy as np

from ..core.a_distance import AdaptiveFactor
from ..core.alignment import AlignedRidge
from ..core.backend import Array, like, single, stack, to_numpy
from ..core.blocks import sample_indices, sample_rows, take_rows
from ..core.graph import GROUP_ROWS, nearest, neighbour_graph, normalised_laplacian
from ..core.kernels import KERNELS, Kernel
from ..core.progress import track
from ..core.rows import unit_rows
from ..steps import KernelProduct, Linear, PerDomain, Softmax, UnitLength
from .answers import answer_weight
from .base import Classifier, TakesAnswers
from .domains import Domains
from .gfk import flow_projection
from .settings import approximates, check_choice, check_number

_EXACT_ROWS = 3000
# Turns scores, which are near 0 or 1 on source rows, into probabilities.
_SHARPNESS = 10.0


class MEDA(TakesAnswers, Classifier):
    """A kernel classifier on geodesic flow features that aligns the two domains as it learns.

    The defaults are the paper's. Rows are not centred or standardised, so prepare them first. Target rows
    with a label in `y_target` join the labelled rows.

    Parameters
    ----------
    n_components : int, default 20
        The dimension d of each domain's subspace, reduced to what the data supports.
    mu : "auto" or float from 0 to 1, default "auto"
        The adaptive factor μ: 0 aligns whole domains, and 1 each class. "auto" estimates it every round.
    kernel : {"rbf", "linear", "poly"}, default "rbf"
        Applied to the flow features in unit rows: exp(−γ‖a − b‖²), aᵀb or (1 + γ aᵀb)².
    gamma : float, default 0.5
        The kernel's γ.
    alignment_weight : float, default 10
        λ, the weight of the distance between the domains.
    graph_weight : float, default 1
        ρ, the weight of smoothness over the neighbour graph.
    ridge : float, default 0.1
        η, the weight of the classifier's norm.
    n_neighbors : int, default 10
        p, the neighbours of each row in the graph.
    max_iter : int, default 10
        The most rounds of guessing and aligning. They stop once the guess repeats.
    rescale : "auto" or bool, default "auto"
        Whether to bring all columns to one size first. "auto" does so if their units are far apart.
    approximate : "auto" or bool, default "auto"
        Whether to use `n_landmarks` and `max_rows`, which make the cost linear in rows. "auto" does so above
        3,000 rows.
    n_landmarks : int, default 1024
        The rank of the approximate kernel.
    max_rows : int, default 20000
        The most rows of each domain that the approximate form aligns. The subspaces use all of them.

    Attributes
    ----------
    classes_ : (n_classes,) array
    mu_ : float
        μ in the last round; NaN if there was nothing to adapt to.
    mu_history_ : (n_iter_,) array
    n_iter_ : int
    projection_ : (n_features, n_flow_features) array
        The geodesic flow's factor F.
    centres_ : (n_centres, n_flow_features) array
        The unit rows, or landmarks, that the kernel is taken against.
    dual_coef_ : (n_centres, n_classes) array
        β.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from unshift import MEDA
    >>> X, y = load_digits(return_X_y=True)
    >>> model = MEDA().fit(X[:900], y[:900], X_target=X[900:] ** 2)
    >>> model.score(X[900:] ** 2, y[900:]) > 0.9
    True
    """

    def __init__(
        self,
        n_components: int = 20,
        mu: float | Literal["auto"] = "auto",
        *,
        kernel: str = "rbf",
        gamma: float = 0.5,
        alignment_weight: float = 10.0,
        graph_weight: float = 1.0,
        ridge: float = 0.1,
        n_neighbors: int = 10,
        max_iter: int = 10,
        rescale: bool | Literal["auto"] = "auto",
        approximate: bool | Literal["auto"] = "auto",
        n_landmarks: int = 1024,
        max_rows: int = 20_000,
    ) -> None:
        self.n_components = n_components
        self.mu = mu
        self.kernel = kernel
        self.gamma = gamma
        self.alignment_weight = alignment_weight
        self.graph_weight = graph_weight
        self.ridge = ridge
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.rescale = rescale
        self.approximate = approximate
        self.n_landmarks = n_landmarks
        self.max_rows = max_rows

    def _fit(self, domains: Domains) -> None:
        self._check_settings()
        approximate = approximates(self, domains, above=_EXACT_ROWS)
        self.projection_ = flow_projection(self, domains)
        source, labels, target = self._flow_features(domains, self.max_rows if approximate else None)
        weights = None
        if domains.answers is not None:
            source, labels, weights = self._with_answers(domains, source, labels, approximate)
        rows = single(unit_rows(stack([source, target])))
        model = self._unaligned_model(rows, labels, weights, approximate)
        self.mu_history_ = np.array(
            self._align(model, rows, source, labels, target) if len(target) else [np.nan]
        )
        self.mu_, self.n_iter_ = float(self.mu_history_[-1]), len(self.mu_history_)
        self.centres_, self.dual_coef_ = to_numpy(model.centres), to_numpy(model.coefficients())
        self.steps_ = PerDomain.shared(
            Linear(self.projection_),
            UnitLength(),
            KernelProduct(Kernel(self.kernel, float(self.gamma)), self.centres_, self.dual_coef_),
            Softmax(_SHARPNESS),
        )

    def _check_settings(self) -> None:
        for name in ("n_components", "n_neighbors", "max_iter", "n_landmarks", "max_rows"):
            check_number(self, name, 1, whole=True)
        for name in ("alignment_weight", "graph_weight"):
            check_number(self, name)
        for name in ("gamma", "ridge"):
            check_number(self, name, above=True)
        check_number(self, "mu", 0, 1, also=["auto"])
        check_choice(self, "kernel", KERNELS)

    def _flow_features(self, domains: Domains, most: int | None) -> tuple[Array, np.ndarray, Array]:
        """The source's features and labels, and the target's features, for at most `most` rows of each."""
        embed = Linear(self.projection_)
        kept = sample_indices(len(domains.y), most or len(domains.y), domains.y)
        source = embed(take_rows(domains.source, kept))
        if not domains.adapting:
            return source, domains.y[kept], source[:0]
        target = embed(sample_rows(domains.target, most or domains.target.shape[0]))
        return source, domains.y[kept], target

    def _with_answers(
        self, domains: Domains, source: Array, labels: np.ndarray, approximate: bool
    ) -> tuple[Array, np.ndarray, np.ndarray]:
        """The features, labels and weights of the source and the answered rows together."""
        assert domains.answers is not None
        rows, codes = domains.answers
        kept = sample_indices(len(rows), self.max_rows if approximate else len(rows), codes)
        answered = Linear(self.projection_)(take_rows(domains.target, rows[kept]))
        weights = np.repeat([1, answer_weight(len(labels), len(kept))], [len(labels), len(kept)])
        return stack([source, like(answered, source)]), np.concatenate([labels, codes[kept]]), weights

    def _unaligned_model(
        self, rows: Array, labels: np.ndarray, weights: np.ndarray | None, approximate: bool
    ) -> AlignedRidge:
        graph = neighbour_graph(rows, self.n_neighbors, GROUP_ROWS if approximate else len(rows))
        return AlignedRidge(
            rows,
            labels,
            Kernel(self.kernel, float(self.gamma)),
            float(self.graph_weight) * normalised_laplacian(graph),
            self.ridge,
            n_landmarks=self.n_landmarks if approximate else None,
            source_weights=weights,
        )

    def _align(
        self, model: AlignedRidge, rows: Array, source: Array, labels: np.ndarray, target: Array
    ) -> list[float]:
        """Guess the target's labels and align to the guess, in turn. Returns μ for each round."""
        guess = labels[nearest(rows[len(labels) :], rows[: len(labels)], 1)[1][:, 0]]
        estimate = AdaptiveFactor(source, labels, target) if self.mu == "auto" else None
        history = []
        for _ in track(range(self.max_iter), "Aligning"):
            history.append(estimate(guess) if estimate else float(self.mu))
            model.align(guess, history[-1], self.alignment_weight)
            guess, last = model.scores(len(labels)).argmax(axis=1), guess
            if np.array_equal(guess, last):
                break
        return history
