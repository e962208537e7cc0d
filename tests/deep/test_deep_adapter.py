import pickle
from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.utils import shuffle
from sklearn.utils.estimator_checks import check_estimator

import unshift
from unshift.core.progress import reporting

torch = pytest.importorskip("torch")
deep = pytest.importorskip("unshift.deep")
nn = torch.nn


def mlp(*middle, width=10):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(width, 16), *middle, nn.ReLU())


def quick(encoder=None, **options):
    usual = {"n_steps": 40, "batch_size": 32, "learning_rate": 0.02, "standardise": False}
    return deep.DeepAdapter(mlp() if encoder is None else encoder, **usual | options)


class Items(torch.utils.data.Dataset):
    def __init__(self, items):
        self.items = list(items)

    def __len__(self):
        return len(self.items)

    def __getitem__(self, place):
        return self.items[place]


@pytest.fixture(scope="module")
def data(shifted):
    return shifted(rows=65)


@pytest.fixture(scope="module")
def on_stripes():
    """The error that a loss leaves on digits with stripes, and both domains' features."""
    X, y = shuffle(*load_digits(return_X_y=True), random_state=0)
    X, X_target = X[:900] / 16, X[900:] / 16 + 0.6 * (np.arange(64) % 2)

    @cache
    def outcome(loss):
        encoder = mlp(nn.ReLU(), nn.Linear(16, 64), width=64)
        model = quick(encoder, loss=loss, n_steps=400, batch_size=64, learning_rate=0.002)
        error = 1 - model.fit(X, y[:900], X_target).score(X_target, y[900:])
        return error, [model.network_.features(torch.tensor(side)) for side in (X, X_target)]

    return outcome


@pytest.mark.parametrize("loss", ["dynamic", "mmd", "hellinger"])
def test_alignment_removes_errors(loss, on_stripes):
    assert on_stripes(loss)[0] < 0.8 * on_stripes(None)[0]


def test_coral_brings_the_covariances_together(on_stripes):
    assert deep.CORALLoss()(*on_stripes("coral")[1]) < 0.5 * deep.CORALLoss()(*on_stripes(None)[1])


def test_the_encoder_fools_a_discriminator_that_would_otherwise_win(data):
    X, y, *_ = data
    unopposed, opposed = (
        quick(loss=deep.AdversarialLoss(16, reversal=reversal), n_steps=200)
        .fit(X, y, X + 2)
        .history_[-50:, 1]
        for reversal in (0, 1)
    )
    assert unopposed.mean() < 0.2
    assert opposed.mean() > 2 * unopposed.mean()


def test_repeatable_and_without_side_effects(data):
    X, y, X_target, _ = data
    encoder, loss = mlp(nn.BatchNorm1d(16), nn.Dropout()), deep.AdversarialLoss(16)
    before, state = deepcopy([encoder.state_dict(), loss.state_dict()]), torch.get_rng_state()

    def fitted(seed):
        model = quick(encoder, loss=loss, learning_rate="auto", random_state=seed)
        return model.fit(X, y, X_target).predict_proba(X_target)

    first = fitted(1)
    assert torch.equal(state, torch.get_rng_state())
    torch.testing.assert_close([encoder.state_dict(), loss.state_dict()], before, rtol=0, atol=0)
    assert encoder.training
    torch.manual_seed(99)
    with torch.inference_mode():
        assert np.array_equal(first, fitted(1))
    assert not np.array_equal(first, fitted(2))


@pytest.mark.parametrize("target_rows", [1, 33])
def test_batch_norm_with_one_row_left_over_and_rows_predicted_alone(data, target_rows):
    X, y, X_target, y_target = data
    model = quick(mlp(nn.BatchNorm1d(16), nn.Dropout(0.1))).fit(X, y, X_target[:target_rows])
    assert model.score(X_target, y_target) > 0.9
    alone = np.concatenate([model.predict_proba(row[None]) for row in X_target])
    np.testing.assert_allclose(alone, model.predict_proba(X_target), atol=1e-5)


def test_every_form_of_input_gives_the_same_model(data):
    X, codes, X_target, _ = data
    X, X_target = (np.rint(side) for side in (X, X_target))
    y = np.array(["a", "b", "c"])[codes]
    expected = quick(n_steps=5).fit(X, y, X_target).predict_proba(X_target)
    source, target = (pd.DataFrame(side).add_prefix("f") for side in (X, X_target))
    tensors = torch.utils.data.TensorDataset
    stacked = np.r_[X, X_target], [*y, *[None] * 65], None, np.repeat([1, -1], 65)
    for arguments, new in [
        ((X.astype(np.int16), y, X_target.astype(">f4")), X_target.tolist()),
        ((source, y, target.iloc[:, ::-1]), target.iloc[:, ::-1].astype(int)),
        ((sparse.coo_matrix(X), y, X_target), sparse.csc_array(X_target)),
        ((torch.tensor(X).bfloat16(), y, torch.tensor(X_target, requires_grad=True)), torch.tensor(X_target)),
        ((tensors(torch.tensor(X), torch.tensor(codes)), None, Items(X_target)), Items(X_target)),
        ((Items(zip(X, y, strict=True)), None, Items((row, None) for row in X_target)), X_target),
        (stacked, X_target),
    ]:
        np.testing.assert_allclose(quick(n_steps=5).fit(*arguments).predict_proba(new), expected, atol=1e-6)


def test_labels_come_back_as_given_and_a_data_set_scores_itself(data):
    X, y, *_ = data
    labels = np.array([-1, 7, 100])[y]
    pairs = Items(zip(X, labels, strict=True))
    model = quick().fit(pairs)
    assert np.array_equal(model.predict(X), labels)
    assert model.score(pairs) == 1
    assert model.loss_ is None
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))


def test_no_loss_ignores_the_target(data):
    X, y, X_target, _ = data
    alone, given = (quick(loss=None, standardise=True).fit(X, y, side) for side in (None, X_target))
    assert np.array_equal(alone.predict_proba(X), given.predict_proba(X))


def test_a_tiny_target_is_hardly_aligned(data):
    X, y, X_target, y_target = data
    few = X_target[y_target == 0][:4]
    model = quick(loss="mmd", n_steps=150).fit(X, y, few)
    assert model.predict_proba(few)[:, 0].min() > 0.9


@pytest.mark.parametrize("units", [1e-7, 1e6, np.geomspace(1e-6, 1e6, 10)])
def test_the_defaults_cope_with_any_units(data, units):
    X, y, X_target, y_target = data
    X, X_target = (units * (side + 1e9) for side in (X, X_target))
    assert deep.DeepAdapter(mlp(), n_steps=80).fit(X, y, X_target).score(X_target, y_target) > 0.9


def test_the_trials_spare_an_encoder_that_fast_training_would_ruin(data):
    X, y, *_ = data

    class Delicate(nn.Linear):
        def forward(self, rows):
            return torch.sin(rows / 4 + 1e4 * super().forward(rows) ** 2)

    trained = Delicate(10, 10)
    nn.init.constant_(trained.weight, 1e-4), nn.init.zeros_(trained.bias)
    rates = [deep.DeepAdapter(encoder, n_steps=1).fit(X, y).learning_rate_ for encoder in (mlp(), trained)]
    assert rates[0] == 2e-3 > rates[1]


@pytest.mark.parametrize("kind", ["images", "tokens", "lazy", "double", "half", "identity"])
def test_other_encoders(data, kind):
    X, y, *_ = data
    whole = np.clip(2 * X + 25, 0, 49).astype(np.uint8)
    torch.manual_seed(0)
    encoder, X = {
        "images": (nn.Sequential(nn.Conv2d(1, 8, 2), nn.BatchNorm2d(8)), whole.reshape(-1, 1, 2, 5)),
        "tokens": (nn.Embedding(50, 8, sparse=True), whole),
        "lazy": (nn.LazyLinear(16), X),
        "double": (mlp().double(), X.astype(np.float32)),
        "half": (mlp().half(), X),
        "identity": (nn.Identity(), X),
    }[kind]
    assert quick(encoder, n_steps=120).fit(X, y, X[::-1]).score(X, y) > 0.9


def test_frozen_layers_stay_frozen(data):
    X, y, X_target, _ = data
    encoder = nn.Sequential(mlp(nn.BatchNorm1d(16)).requires_grad_(False), nn.Linear(16, 8))
    trained = quick(encoder).fit(X, y, X_target).network_.encoder
    torch.testing.assert_close(trained[0].state_dict(), encoder[0].state_dict())
    assert not torch.equal(trained[1].weight, encoder[1].weight)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("loss", ["dynamic", "mmd", "hellinger", "coral", "adversarial"])
def test_on_a_gpu(data, loss):
    X, y, X_target, y_target = data
    model, state = quick(loss=loss, n_steps=60, device="cuda"), torch.cuda.get_rng_state()
    assert model.fit(X, y, X_target).score(torch.tensor(X_target).cuda(), y_target) > 0.9
    assert model.network_.head.weight.is_cuda
    assert torch.equal(state, torch.cuda.get_rng_state())


def test_progress(data):
    X, y, X_target, _ = data
    heard = []
    with reporting(lambda *report: heard.append(report)):
        quick(loss="mmd", n_steps=60, learning_rate="auto").fit(X, y, X_target)
    assert [report for report in heard if report[1] == report[2]] == [
        ("Choosing settings", 3, 3),
        ("Training", 60, 60),
    ]


def test_mistakes_are_named(data, tmp_path):
    X, y, X_target, _ = data
    holed, fitted = X.reshape(-1, 2, 5).copy(), quick(n_steps=1).fit(X, y)
    holed[3, 0, 0] = np.nan
    for call, message in [
        (lambda: quick(loss="dann").fit(X, y), "loss must be one of"),
        (lambda: quick(nn.Linear).fit(X, y), "instance of torch.nn.Module"),
        (lambda: quick(batch_size=1).fit(X, y), "batch_size"),
        (lambda: quick().fit(X[:, :4], y), r"cannot take a batch of shape \(2, 4\)"),
        (lambda: quick(nn.LSTM(10, 3)).fit(X, y), "gave tuple"),
        (lambda: quick().fit(X, y[:5]), "must match"),
        (lambda: quick().fit(X, y, X_target[:, :4]), "must match"),
        (lambda: quick().fit(holed, y), "NaN or infinity, first in row 3"),
        (lambda: fitted.predict(Items(holed.reshape(-1, 10))), "Item 3 of X contains NaN"),
        (lambda: fitted.predict(Items([X[0], X[1, :3]])), "Item 1 of X has shape"),
        (lambda: fitted.predict(Items([{"pixels": X[0]}])), "is a dict"),
        (lambda: fitted.predict(X[:, :4]), "expecting 10 features"),
        (lambda: fitted.predict(X[:0]), "no rows"),
        (lambda: quick().fit(Items(X)), "has no label"),
        (lambda: quick().fit(torch.utils.data.DataLoader(X), y), r"Pass its \.dataset"),
        (lambda: quick().fit(1e39 * X, y), "Training gave NaN"),
        (lambda: unshift.save(fitted, tmp_path / "model.unshift"), "DeepAdapter"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert not list(tmp_path.iterdir())


def test_scikit_learns_checks():
    results = check_estimator(quick(nn.LazyLinear(32), n_steps=25), on_fail=None, on_skip=None)
    assert {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    } == {}


@pytest.mark.parametrize("loss", ["dynamic", None])
def test_answers_teach_a_class_that_the_source_lacks(loss, shifted):
    X, y, X_target, y_target = shifted(300, classes=4)
    known = np.where(np.arange(300) < 24, y_target, np.nan)
    model = deep.DeepAdapter(mlp(), loss, n_steps=150).fit(
        X[y != 1], y[y != 1], X_target=X_target, y_target=known
    )
    assert model.score(X_target[24:], y_target[24:]) > 0.9


@pytest.mark.parametrize("shares", [(0.85, 0.15), (1, 0)])
def test_the_default_does_no_harm_when_the_mix_changes(shares, blobs):
    (X, y), (X_target, y_target) = blobs(200, 1, (0.5, 0.5), 0.2, 200), blobs(300, 2, shares, 0.2, 200)
    torch.manual_seed(0)
    encoder = torch.nn.Sequential(torch.nn.Linear(200, 16), torch.nn.ReLU())
    plain, default, unguarded = (
        deep.DeepAdapter(encoder, loss).fit(X, y, X_target=X_target).score(X_target, y_target)
        for loss in (None, "dynamic", deep.DynamicMMDLoss(mu=0.5))
    )
    assert unguarded < plain - 0.05 < plain - 0.02 < default
