import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, precision_score, recall_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from unshift import MEDA, AutoAdapter, AutoRegressor, diagnose
from unshift.diagnosis.columns import Compared
from unshift.diagnosis.ranges import Range, with_hits
from unshift.diagnosis.two_sample import _ranks, shift_test
from unshift.tables.sample import Cells


def some(labels, rows):
    return [label if row in rows else None for row, label in enumerate(labels.tolist())]


def covers(span, value):
    return span.low <= value <= span.high


@pytest.fixture(scope="module")
def swapped(blobs):
    """A target that looks like the source, but in which two classes have changed places."""
    (X, y), (rows, truth) = blobs(300, 1), blobs(300, 2)
    return X, y, rows, np.array([1, 0, 2])[truth]


def test_known_labels_overrule_a_good_guess(swapped):
    X, y, rows, truth = swapped
    model = AutoAdapter().fit(X, y, X_target=rows)
    assert diagnose(X, y, rows, model=model).trust == "use"
    few, every = (diagnose(X, y, rows, model=model, y_target=some(truth, range(n))) for n in (30, 300))
    assert covers(few.accuracy, model.score(rows, truth))
    assert every.accuracy.low == every.accuracy.high == pytest.approx(model.score(rows, truth))
    assert few.trust == every.trust == "unreliable"
    assert "unshift ask" in few.verdict
    assert "unshift ask" not in every.verdict


@pytest.mark.parametrize("make", [AutoAdapter, MEDA])
def test_answers_that_were_learnt_are_no_proof(blobs, rng, make):
    (X, y), (rows, _) = blobs(300, 1), blobs(300, 2)
    truth = rng.integers(3, size=300)
    answers = some(truth, range(40))
    model = make().fit(X, y, X_target=rows, y_target=answers)
    found = diagnose(X, y, rows, model=model, y_target=answers)
    assert (found.answers, found.measured, found.trust) == (40, None, "unreliable")


def test_answers_are_credited_with_what_they_mended(swapped):
    X, y, rows, truth = swapped
    answers = some(truth, range(30))
    model = AutoAdapter().fit(X, y, X_target=rows, y_target=answers)
    assert covers(
        diagnose(X, y, rows, model=model, y_target=answers).accuracy, model.score(rows[30:], truth[30:])
    )


def test_misses_on_hard_rows_do_not_condemn_the_easy_ones():
    chances, guess, half = np.repeat([0.99, 0.5], [900, 100]), Range(0.94, 0.8, 1), np.arange(30) < 15
    assert with_hits(guess, chances, np.full(30, 0.5), half).estimate > 0.9
    assert with_hits(guess, chances, np.full(30, 0.99), half).estimate < 0.6


def test_a_model_that_never_flags_the_rare_class_is_not_to_be_used(blobs):
    (X, y), (rows, _) = (blobs(1500, seed, (0.94, 0.06), spread=0.15) for seed in (1, 2))
    found = diagnose(X, y, rows)
    assert found.accuracy.low > 0.85
    assert (found.trust, found.missed_classes, found.commonest.label) == ("check", [1], 0)
    assert "Always answering '0'" in found.verdict


def test_measured_scores_are_scikit_learns(blobs):
    (X, y), (rows, truth) = (blobs(300, seed, (0.8, 0.2), spread=0.4) for seed in (1, 2))
    model = LogisticRegression().fit(X, y)
    measured, predicted = diagnose(X, y, rows, model=model, y_target=truth).measured, model.predict(rows)
    assert measured.balanced_accuracy == pytest.approx(balanced_accuracy_score(truth, predicted))
    assert measured.roc_area == pytest.approx(roc_auc_score(truth, model.predict_proba(rows)[:, 1]))
    assert [each.recall for each in measured.classes] == pytest.approx(
        recall_score(truth, predicted, average=None)
    )
    assert [each.precision for each in measured.classes] == pytest.approx(
        precision_score(truth, predicted, average=None)
    )


def test_any_scikit_learn_model_is_judged(blobs):
    (X, y), (rows, truth) = (blobs(400, seed, spread=0.7) for seed in (1, 2))
    old, new = (pd.DataFrame(each).add_prefix("x").assign(site=["a", "b"] * 200) for each in (X, rows))
    encode = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    for model in (make_pipeline(encode, LogisticRegression()), DummyClassifier()):
        assert covers(diagnose(old, y, new, model=model.fit(old, y)).accuracy, model.score(new, truth))


def test_a_default_that_was_fitted_to_another_target_is_not_its_own_judge(blobs):
    (X, y), (rows, truth) = blobs(300, 1), blobs(300, 2)
    model, later = AutoAdapter().fit(X, y, X_target=rows), rows + 3 * (X[y == 0].mean(0) - X.mean(0)) + 4
    assert model.score(later, truth) < 0.8
    assert diagnose(X, y, later, model=model).trust != "use"


@pytest.fixture
def prices(rng):
    """Amounts whose noise grows with them."""

    def make(rows):
        X = rng.uniform(1, 5, (rows, 4))
        return X, X[:, 0] ** 2 * (1 + 0.1 * rng.standard_normal(rows))

    return make


def test_ranges_of_amounts_hold_their_level_for_small_and_large_ones(prices):
    (X, y), (rows, truth) = prices(800), prices(2000)
    model = AutoRegressor().fit(X, y, X_target=rows)
    for level in (0.5, 0.9, 0.99):
        low, high = model.predict_interval(rows, level)
        inside = (low <= truth) & (truth <= high)
        assert [inside[rows[:, 0] < 3].mean(), inside[rows[:, 0] > 3].mean()] == pytest.approx(
            [level] * 2, abs=0.08
        )
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(rows, 90)


def test_answers_widen_a_range_that_was_too_hopeful(prices, rng):
    (X, y), (rows, truth) = prices(400), prices(400)
    truth += 5 * rng.standard_normal(400)
    low, high = (
        AutoRegressor().fit(X, y, X_target=rows, y_target=some(truth, range(40))).predict_interval(rows)
    )
    assert np.mean(((low <= truth) & (truth <= high))[40:]) > 0.7


def test_ranges_have_the_shape_and_kind_of_the_predictions(prices, asarray):
    X, y = prices(100)
    model = AutoRegressor().fit(X, np.c_[y, -y], X_target=X + 0.1)
    low, high = model.predict_interval(asarray(X))
    predicted = model.predict(asarray(X))
    assert (type(low), low.shape) == (type(predicted), predicted.shape)
    assert ((low <= predicted) & (predicted <= high)).all()
    assert low[:, 0].min() >= 0 > low[:, 1].max()


def test_amounts_get_a_verdict_that_labels_overrule(prices):
    (X, y), (rows, truth) = prices(500), prices(500)
    for model in (
        AutoRegressor().fit(X, y, X_target=rows),
        RandomForestRegressor(20, random_state=0).fit(X, y),
    ):
        found = diagnose(X, y, rows, model=model)
        assert found.error.estimate == pytest.approx(np.abs(model.predict(rows) - truth).mean(), rel=0.2)
        assert found.trust == "use"
        assert diagnose(X, y, rows, model=model, y_target=some(3 * truth, range(15))).trust == "unreliable"


@pytest.fixture
def table(rng):
    """Has gaps, a lopsided number and rare categories."""

    def make(rows):
        return pd.DataFrame(
            {
                "mass": np.where(rng.random(rows) < 0.4, np.nan, rng.lognormal(size=rows)),
                "size": rng.standard_normal(rows),
                "colour": rng.choice(["red", "blue"], rows),
                "town": [f"town {n}" for n in rng.zipf(1.6, rows) % 40],
                "valid": "yes",
            }
        )

    return make


@pytest.mark.parametrize(
    ("column", "value", "share", "change"),
    [
        ("size", np.nan, 0.7, "more often empty"),
        ("size", np.nan, 1, "more often empty"),
        ("colour", None, 0.3, "more often empty"),
        ("colour", "green", 0.1, "new category"),
        ("colour", "green", 1, "new category"),
        ("valid", "no", 0.2, "new category"),
    ],
)
def test_a_column_that_emptied_or_gained_a_category_is_named(table, column, value, share, change):
    old, new = table(300), table(300)
    new.loc[: 300 * share, column] = value
    found = diagnose(old, None, new)
    assert (found.moved_columns[0].name, found.moved_columns[0].change) == (column, change)
    assert repr(column) in found.verdict


def test_the_level_holds_with_gaps_and_rare_categories(table):
    def cells(frame):
        return Cells(frame[["mass", "size"]].to_numpy(), None, {"town": frame.town.to_numpy(object)})

    assert (
        sum(
            shift_test(*Compared(cells(table(300)), cells(table(80))).matrices, 99).shifted for _ in range(60)
        )
        <= 7
    )


def test_the_level_holds_when_each_sample_is_read_several_times(rng):
    def readings():
        return np.repeat(rng.standard_normal((40, 8)), 3, axis=0) + 0.02 * rng.standard_normal((120, 8))

    assert sum(shift_test(readings(), readings(), 99).shifted for _ in range(60)) <= 7
    assert shift_test(readings(), readings() + 0.7).shifted


def test_ranks_are_scipys(rng):
    rows = np.where(rng.random((50, 300)) < 0.2, np.nan, rng.integers(9, size=(50, 300)))
    expected = rankdata(rows, axis=0, nan_policy="omit")
    np.testing.assert_allclose(_ranks(rows), expected - np.nanmean(expected, axis=0), atol=1e-5)


def test_a_model_that_knows_more_than_its_judge_is_not_pinned_down(rng):
    X, rows = rng.standard_normal((2, 300, 8))
    secret = FunctionTransformer(lambda X: np.sin(3 * X.sum(1, keepdims=True)))
    y = secret.transform(X).ravel()
    assert (
        diagnose(
            X, y > 0, rows, model=make_pipeline(secret, LogisticRegression()).fit(X, y > 0)
        ).accuracy.high
        > 0.97
    )
    assert diagnose(X, y, rows, model=make_pipeline(secret, LinearRegression()).fit(X, y)).error.low < 0.01


def test_a_constant_that_changed_is_a_shift_unless_it_is_the_period(table):
    old = table(200)
    with pytest.warns(UserWarning, match="only tells the domains apart"):
        dose, year = (
            diagnose(old.assign(**{name: 10}), None, old.assign(**{name: 50})) for name in ("dose", "year")
        )
    assert ("'dose'" in dose.verdict, year.shifted) == (True, False)


def test_batches_that_differ_are_named_though_together_they_do_not(blobs):
    (X, y), (rows, truth) = blobs(300, 1), blobs(300, 2)
    found = diagnose(X, y, rows, sample_domain=np.r_[0 * y, -1 - truth])
    assert (found.shifted, "not batch by batch" in found.verdict) == (False, True)
