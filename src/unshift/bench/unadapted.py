"""What a user would fit without unshift: scikit-learn's linear models and boosted trees."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, OneHotEncoder, StandardScaler

from ..core.backend import dense
from ..datasets import Task

# Boosting takes minutes a task on wider rows.
MOST_BOOSTED_COLUMNS = 300
_MOST_CATEGORIES = 30
# scikit-learn's 20 rows a leaf would leave a small source without a split.
_ROWS_PER_LEAF_ROW, _LEAF_ROWS = 30, (2, 20)
# Logistic regression's C is 1 up to this many columns, and falls in proportion beyond.
_NARROW_COLUMNS = 50


def standardiser(X: Any) -> Any:
    """Unfitted: numbers get a z-score and the median in their gaps, and words become indicators."""
    if not isinstance(X, pd.DataFrame):
        return make_pipeline(FunctionTransformer(dense), StandardScaler())
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    words = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False)
    return make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=words)


def fit_unadapted(task: Task, has_classes: bool) -> list[Any]:
    """Each model, fitted on the source. They take raw rows."""
    n_rows, width = task.X.shape
    trees = {"min_samples_leaf": int(np.clip(n_rows // _ROWS_PER_LEAF_ROW, *_LEAF_ROWS)), "random_state": 0}
    if has_classes:
        linear = LogisticRegression(C=min(1, _NARROW_COLUMNS / width), max_iter=300)
        boosted = HistGradientBoostingClassifier(max_iter=60, **trees)
    else:
        linear, boosted = RidgeCV(np.logspace(-5, 4, 19)), HistGradientBoostingRegressor(**trees)
    models = [make_pipeline(standardiser(task.X), linear)]
    if width <= MOST_BOOSTED_COLUMNS:
        models.append(make_pipeline(standardiser(task.X), boosted))
    if has_classes and width > _NARROW_COLUMNS and not isinstance(task.X, pd.DataFrame):
        models.append(make_pipeline(Normalizer(), LogisticRegression(C=10, max_iter=300)))
    return [model.fit(task.X, task.y) for model in models]
