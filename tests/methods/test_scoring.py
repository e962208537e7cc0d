import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from unshift import AdaptedClassifier, AdaptedRegressor, Preparation, SourceScorer

FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.fixture
def stacked(shifted):
    """The target lies far off, so a source row that is mapped as the target's gets a wrong label."""
    X, y, X_target, _ = shifted(60, classes=2)
    return np.r_[X, X_target + 50 * X[y == 0].mean(0)], y, np.repeat([1, -1], 60)


def classifier():
    return AdaptedClassifier(Preparation("standard"), LogisticRegression())


def best_score(model, scoring, rows, labels, domain):
    search = GridSearchCV(model, {}, scoring=scoring, cv=FOLDS, error_score="raise", refit=False)
    return search.fit(rows, labels, sample_domain=domain).best_score_


@pytest.mark.parametrize("mask", [-1, 0, None])
@pytest.mark.parametrize(
    "scoring", [None, *map(SourceScorer, ["accuracy", "roc_auc", make_scorer(f1_score)])], ids=repr
)
def test_a_pipelines_search_scores_only_source_rows(stacked, scoring, mask):
    rows, y, domain = stacked
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), classifier())
        assert best_score(pipeline, scoring, rows, np.r_[y, [mask] * 60], domain) == 1


@pytest.mark.parametrize(
    ("model", "name"), [(classifier(), "accuracy"), (AdaptedRegressor(Preparation()), "r2")]
)
def test_the_scorer_agrees_with_score(stacked, rng, model, name):
    rows, y, domain = stacked
    labels = np.r_[rng.permutation(y), [-1] * 60]
    with sklearn.config_context(enable_metadata_routing=True):
        ours, own = (
            cross_val_score(model, rows, labels, scoring=scoring, cv=FOLDS, params={"sample_domain": domain})
            for scoring in (SourceScorer(name), None)
        )
    assert ours == pytest.approx(own)


def test_several_scores_at_once(stacked):
    rows, y, domain = stacked
    scoring = {name: SourceScorer(name) for name in ("accuracy", "neg_log_loss")}
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(classifier(), {}, scoring=scoring, cv=FOLDS, refit="accuracy")
        search.fit(rows, np.r_[y, [-1] * 60], sample_domain=domain)
    assert search.best_score_ == 1
    assert search.cv_results_["mean_test_neg_log_loss"] > -0.1


def test_the_scorer_refuses_what_it_cannot_score(stacked):
    rows, y, domain = stacked
    scorer, labels = SourceScorer("accuracy"), np.r_[y, [-1] * 60]
    unrouted = sklearn.config_context(enable_metadata_routing=False)  # importing skada turns it on
    with unrouted, pytest.raises(ValueError, match="enable_metadata_routing"):
        best_score(classifier(), scorer, rows, labels, domain)
    with pytest.raises(ValueError, match="no source rows"):
        scorer(classifier(), rows[60:], labels[60:], domain[60:])
