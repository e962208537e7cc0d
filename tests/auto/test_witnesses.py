import numpy as np
import pytest

from unshift.auto.accuracy import estimate_accuracy, gather
from unshift.auto.viewpoints import Viewpoints
from unshift.auto.witnesses import hear


def test_no_source_row_testifies_for_itself():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    views = Viewpoints.of(rng.standard_normal((120, 300)), y, rng.standard_normal((50, 300)), np.full(2, 0.5))
    for view in views.as_given + views.aligned:
        assert not np.any(view.source.neighbours == np.arange(120)[:, None])
        assert np.mean(hear(view, y).source.argmax(axis=1) == y) < 0.65


@pytest.mark.parametrize("spoiled", [0, 0.1, 0.3, 0.6])
def test_where_classes_lie_apart_the_estimate_counts_the_wrong_labels(shifted, spoiled):
    X, y, X_target, truth = shifted(rows=300)
    predicted = (truth + (np.arange(300) < 300 * spoiled)) % 3
    views = Viewpoints.of(X, y, X_target, np.bincount(predicted) / 300)
    said = [hear(view, y) for view in views.as_given + views.aligned]
    assert estimate_accuracy(gather(views, said, y, predicted)).estimate == pytest.approx(
        1 - spoiled, abs=0.02
    )
