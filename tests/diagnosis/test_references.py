import numpy as np
import pytest

from unshift.diagnosis.accuracy import estimate_accuracy, gather
from unshift.diagnosis.embeddings import Embeddings
from unshift.diagnosis.references import fit_reference


def test_no_source_row_is_classified_by_its_own_label():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    embeddings = Embeddings.of(
        rng.standard_normal((120, 300)), y, rng.standard_normal((50, 300)), np.full(2, 0.5)
    )
    for embedding in embeddings.as_given + embeddings.aligned:
        assert not np.any(embedding.source.neighbours == np.arange(120)[:, None])
        assert np.mean(fit_reference(embedding, y).source.argmax(axis=1) == y) < 0.65


@pytest.mark.parametrize("spoiled", [0, 0.1, 0.3, 0.6])
def test_where_classes_lie_apart_the_estimate_counts_the_wrong_labels(shifted, spoiled):
    X, y, X_target, truth = shifted(rows=300)
    predicted = (truth + (np.arange(300) < 300 * spoiled)) % 3
    embeddings = Embeddings.of(X, y, X_target, np.bincount(predicted) / 300)
    references = [fit_reference(embedding, y) for embedding in embeddings.as_given + embeddings.aligned]
    assert estimate_accuracy(gather(embeddings, references, y, predicted)).estimate == pytest.approx(
        1 - spoiled, abs=0.02
    )
