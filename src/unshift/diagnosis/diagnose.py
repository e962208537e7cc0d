"""What shifted between a source and a target, by how much, and what to expect."""

from collections.abc import Sequence
from typing import Any, Literal

from .examination import examine
from .inputs import read_case
from .result import Diagnosis


def diagnose(
    X: Any,
    y: Any,
    X_target: Any,
    *,
    model: Any = None,
    y_target: Any = None,
    sample_domain: Any = None,
    feature_names: Sequence[Any] | None = None,
    task: Literal["auto", "classification", "regression"] = "auto",
) -> Diagnosis:
    """Test for a shift, say of what kind it is, and estimate a model's accuracy or error on the target.

    Class shares, scores and the rows to check come from every target row, and the rest from samples.

    Parameters
    ----------
    X : (n_rows, n_features) array, sparse array, DataFrame, torch tensor or Dask array
        The source. A DataFrame may hold words, text, dates and gaps.
    y : (n_rows,) or, for regression, (n_rows, n_outputs)
        Its labels. With None, only the shift is described.
    X_target : (n_target_rows, n_features)
        The target.
    model : a fitted or loaded classifier or regressor, of unshift or scikit-learn, optional
        The model to judge; it must take the same rows. Without one, the default is fitted.
    y_target : (n_target_rows,) or (n_target_rows, n_outputs), optional
        Known target labels, with None or NaN elsewhere. They check the model, and teach it nothing. An
        unshift model knows which it has learnt from; another must have seen none of them.
    sample_domain : (n_rows + n_target_rows,), optional
        Each row's batch, as in `AutoAdapter.fit`.
    feature_names : (n_features,), optional
        By default, a DataFrame's own.
    task : {"auto", "classification", "regression"}
        "auto" goes by `model`, or else by the values and the name of `y`, as the command does.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from unshift import diagnose
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> found = diagnose(X[::2], y[::2], X[1::2].assign(ash=X.ash + 1))
    >>> found.kinds, found.moved_columns[0].name
    (['marginal'], 'ash')
    """
    given = {"sample_domain": sample_domain, "y_target": y_target}
    return examine(read_case(X, y, X_target, model, given, feature_names, task))
