"""The command, `diagnose` and DME take the same labels for classes."""

import numpy as np
import pandas as pd
import pytest

from unshift import DME, AdaptedClassifier, diagnose
from unshift.tables.table import Table
from unshift.tables.task import task_of_column

RNG = np.random.default_rng(0)
X, X_TARGET = RNG.standard_normal((2, 300, 4))
AGES = RNG.integers(30, 70, 300)


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("age", AGES, "regression"),
        ("age", AGES // 10, "regression"),
        ("out", AGES // 10, "classification"),
        ("class", AGES, "classification"),
        ("out", np.arange(300) % 100, "classification"),
        ("out", np.arange(300) % 30 * 25, "regression"),
        ("out", RNG.random(300), "regression"),
        ("out", RNG.choice(["a", "b"], 300), "classification"),
    ],
)
def test_one_rule(name, values, task):
    y = pd.Series(values, name=name)
    assert task_of_column(Table("t", y.to_frame()), name, ()) == task
    assert bool(diagnose(X, y, X_TARGET).classes) == (task == "classification")
    assert bool(DME(max_iter=1).fit(X, y, X_target=X_TARGET).mu_history_.size) == (task == "classification")


def test_labels_that_could_be_either_are_asked_about():
    with pytest.raises(ValueError, match=r'40 values, from 30 to 69, .* task="regression"'):
        diagnose(X, AGES, X_TARGET)
    assert diagnose(X, AGES, X_TARGET, task="regression").accuracy is None


def test_a_classifier_tells_its_adapter_whatever_the_name():
    model = AdaptedClassifier(DME(max_iter=1)).fit(X, pd.Series(AGES // 10, name="age"), X_target=X_TARGET)
    assert model.adapter_.mu_history_.size
