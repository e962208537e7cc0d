import numpy as np
import pytest
from sklearn.svm import SVC

from unshift.bench.adapters import ADAPTERS, adapted
from unshift.bench.published import published, published_rows
from unshift.bench.scenarios import IMBALANCE, few_per_class, label_shift, one_class
from unshift.bench.svm import C_GRID, svm_accuracies
from unshift.bench.svm_protocol import summary
from unshift.datasets import Task


@pytest.fixture
def task(shifted):
    return Task("a>b", *shifted(rows=90, target_rows=200, separation=0.8))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("separation", [0.8, 3])
def test_the_grid_agrees_with_plain_svms(shifted, separation, weighted):
    task = Task("", *shifted(rows=90, target_rows=200, separation=separation))
    weights = np.random.default_rng(0).integers(3, size=90).astype(float) if weighted else None
    X, y, X_target, y_target = task.prepared(lambda rows: rows / np.sqrt((task.X**2).sum(1).mean()))[1:]
    kernels = [{"kernel": "linear"}, {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": 1}]
    plain = [[SVC(C=C, **k).fit(X, y, weights).score(X_target, y_target) for C in C_GRID] for k in kernels]
    found = svm_accuracies(task.prepared(lambda rows: 1000 * rows), ["linear", "quadratic"], weights)
    np.testing.assert_allclose(found, 100 * np.array(plain), atol=0.51)


def test_c_is_picked_for_each_task_and_not_for_each_draw():
    scores = np.zeros((2, 2, len(C_GRID)))
    scores[0, :, 0], scores[0, :, 1], scores[1, :, C_GRID.index(1)] = [90, 0], [50, 60], [20, 20]
    assert summary("ab", scores) == pytest.approx({"a": 55, "b": 20, "Mean": 37.5, "±": 2.5, "C=1": 10})


@pytest.mark.parametrize("method", ADAPTERS)
def test_no_adapter_sees_the_targets_labels(task, method):
    mapped, weights = adapted(ADAPTERS[method](4), task._replace(y_target=None))
    assert mapped.X.shape == (90, 10 if method in ("none", "KMM", "CORAL") else 8 if method == "GFK" else 4)
    assert (weights is not None) == (method == "KMM")


@pytest.mark.parametrize("kernel", ["quadratic", "linear"])
@pytest.mark.parametrize("dataset", ["office_caltech_surf", "office_caltech_decaf6", "newsgroups"])
def test_published_tasks_average_to_the_published_mean(kernel, dataset):
    for method in ADAPTERS:
        if figures := published(kernel, dataset, method):
            mean = figures.pop("Mean")
            misprinted = (kernel, dataset, method) == ("quadratic", "office_caltech_surf", "TCA")
            assert (abs(np.mean(list(figures.values())) - mean) > 0.15) == misprinted


def test_a_published_mean_covers_only_the_tasks_that_were_run():
    (row,) = published_rows("quadratic", "office_caltech_decaf6", "none", ["W>D", "D>W"])
    assert row == {"Method": "none", "From": "paper", "W>D": 99.4, "D>W": 95.6, "Mean": 97.5}
    assert published_rows("quadratic", "", "none", ["W>D"]) == []


def test_few_per_class_keeps_rows_with_their_labels(task):
    few = few_per_class(task._replace(X=task.y[:, None]), 7, np.random.default_rng(0))
    assert np.bincount(few.y).tolist() == [7, 7, 7]
    assert (few.X[:, 0] == few.y).all()


def test_label_shift_thins_and_removes_classes(shifted):
    task = Task("", *shifted(rows=700, classes=10))
    first, second = label_shift([task], draws=2)
    counts = np.unique(first.y_target, return_counts=True)[1]
    assert (len(counts), counts.max(), counts.min()) == (8, 70, 70 / IMBALANCE)
    assert first.X is task.X
    assert not np.array_equal(first.y_target, second.y_target)


def test_one_class_never_repeats_a_class(task):
    assert sorted(np.unique(single.y_target).item() for single in one_class([task], draws=5)) == [0, 1, 2]
