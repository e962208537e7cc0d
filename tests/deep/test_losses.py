import numpy as np
import pytest

torch = pytest.importorskip("torch")
deep = pytest.importorskip("unshift.deep")

DISTANCES = ["MMDLoss", "DynamicMMDLoss", "HellingerLoss", "CORALLoss"]


@pytest.fixture(params=[*DISTANCES, "AdversarialLoss"])
def loss(request):
    torch.manual_seed(0)
    return deep.AdversarialLoss(4) if request.param == "AdversarialLoss" else getattr(deep, request.param)()


def batches(n=9, m=7, width=4, dtype=torch.float64):
    rng = np.random.default_rng(0)
    source, target = rng.standard_normal((n, width)), 1.5 * rng.standard_normal((m, width)) + 0.5
    features = [torch.tensor(side, dtype=dtype, requires_grad=True) for side in (source, target)]
    return *features, torch.arange(n) % 3, torch.eye(3)[torch.arange(m) % 3]


def scaled(source, target):
    spread = torch.cat([source, target]).var(0, correction=0).sum().sqrt()
    return source / spread, target / spread


def kernel(a, b, h):
    return torch.exp(-((a[:, None] - b) ** 2).sum(2) / h**2)


def naive_mmd(a, b):
    return sum(
        kernel(a, a, h).mean() + kernel(b, b, h).mean() - 2 * kernel(a, b, h).mean() for h in (0.5, 1, 2)
    )


@pytest.mark.parametrize("width", [4, 30])
@pytest.mark.parametrize("name", DISTANCES)
def test_gradients_match_finite_differences(name, width):
    source, target, *classes = batches(width=width)
    loss = getattr(deep, name)().eval()
    assert torch.autograd.gradcheck(lambda a, b: loss(a, b, *classes), (source, target), fast_mode=width > 4)


def test_the_adversary_reverses_the_features_gradient_and_not_its_own():
    source, target, *_ = batches()
    loss = deep.AdversarialLoss(4, reversal=-1).double()
    assert torch.autograd.gradcheck(loss, (source, target))
    wanted = [source, target, loss.discriminator[0].weight]
    true = torch.autograd.grad(loss(source, target), wanted)
    loss.reversal = 0.5
    found = torch.autograd.grad(loss(source, target), wanted)
    torch.testing.assert_close(found, (-0.5 * true[0], -0.5 * true[1], true[2]))


@pytest.mark.parametrize("rows", [9, 200])
def test_mmd_and_dynamic_mmd_match_the_formula(rows):
    source, target, labels, logits = batches(rows, rows + 2)
    a, b = scaled(source, target)
    torch.testing.assert_close(deep.MMDLoss()(source, target), naive_mmd(a, b))
    within = sum(naive_mmd(a[labels == c], b[logits.argmax(1) == c]) for c in range(3)) / 3
    for guess in (logits, logits.argmax(1), logits.argmax(1).tolist()):
        found = deep.DynamicMMDLoss(0.3)(source, target, labels, guess)
        torch.testing.assert_close(found, 0.7 * naive_mmd(a, b) + 0.3 * within)


@pytest.mark.parametrize("width", [4, 30])
def test_coral_matches_the_formula(width):
    source, target, *_ = batches(width=width)
    a, b = (side.T.cov(correction=0) for side in scaled(source - source.mean(0), target - target.mean(0)))
    torch.testing.assert_close(deep.CORALLoss()(source, target), ((a - b) ** 2).sum())


def test_hellinger_matches_the_formula():
    source, target, *_ = batches()
    a, b = scaled(source, target)
    expected = 0
    for own, other in ((a, b), (b, a)):
        near, far = (kernel(own, own, 0.5).sum(1) - 1) / (len(own) - 1), kernel(own, other, 0.5).mean(1)
        share = near / (near + far)
        expected += ((share.sqrt() - (1 - share).sqrt()) ** 2).mean()
    torch.testing.assert_close(deep.HellingerLoss()(source, target), expected)


@pytest.mark.parametrize("name", DISTANCES)
def test_units_and_extra_axes_do_not_matter(name):
    source, target, *classes = batches(dtype=torch.float32)
    loss = getattr(deep, name)()
    for unit in (1e-8, 1e8):
        moved = (unit * (side.reshape(-1, 2, 2) + 3) for side in (source, target))
        assert loss(*moved, *classes).item() == pytest.approx(loss(source, target, *classes).item(), rel=1e-4)


@pytest.mark.parametrize("case", ["identical", "constant", "far apart", "class missing", "no class shared"])
def test_awkward_batches_stay_finite(loss, case):
    source, target, labels, logits = batches(9, 9, dtype=torch.float32)
    arguments = {
        "identical": (source, source, labels, logits),
        "constant": (0 * source + 0.1, 0 * target + 0.1, labels, logits),
        "far apart": (source, target + 1e6, labels, logits),
        "class missing": (source, target, labels, labels % 2),
        "no class shared": (source, target, labels, labels + 3),
    }[case]
    for _ in range(50):  # long enough for an estimate of μ
        value = loss(*arguments)
    value.backward()
    assert value.isfinite()
    assert source.grad.abs().max() < 100


@pytest.mark.parametrize("sizes", [(1, 7), (9, 1), (1, 1), (9, 0)])
def test_a_batch_of_one_row_adds_nothing(loss, sizes):
    source, *others = batches(*sizes)
    value = loss(source, *others)
    value.backward()
    assert value == 0
    assert not source.grad.any()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("autocast", [False, True])
def test_half_precision(loss, dtype, autocast):
    source, target, *classes = batches(dtype=dtype)
    expected = loss(300 * source.float(), 300 * target.float(), *classes)
    with torch.autocast("cpu", dtype, enabled=autocast):
        value = loss(300 * source, 300 * target, *classes)
    value.backward()
    assert value.item() == pytest.approx(expected.item(), rel=0.02)
    assert source.grad.dtype == dtype
    assert source.grad.isfinite().all()
    assert source.grad.any()


def test_mu_follows_the_kind_of_shift_and_is_kept_in_checkpoints():
    torch.manual_seed(0)
    labels, moved, swapped = torch.arange(64) % 2, deep.DynamicMMDLoss(), deep.DynamicMMDLoss()
    for _ in range(50):
        source, target = torch.randn(2, 64, 3) + 6 * labels[:, None]
        moved(source, target + torch.tensor([9, -9, 0]), labels, labels)
        swapped(source, target, labels, 1 - labels)
    assert moved.mu_ == pytest.approx(0.5, abs=0.05)
    assert swapped.mu_ > 0.85
    moved.load_state_dict(swapped.state_dict())
    for _ in range(50):
        moved.eval()(source, target + 9, labels, labels)
    assert moved.mu_ == swapped.mu_


def test_mistakes_are_named():
    source, target, labels, logits = batches()
    for call, message in [
        (lambda: deep.MMDLoss()(source, target[:, :2]), "same features"),
        (lambda: deep.MMDLoss([1, 0]), "bandwidths"),
        (lambda: deep.DynamicMMDLoss(2), "mu must be"),
        (lambda: deep.DynamicMMDLoss()(source, target), "source_labels"),
        (lambda: deep.DynamicMMDLoss()(source, target, labels, logits[:, :1]), "single logit"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def guessed_batches(shares, seed=0):
    """Without end: both domains have the same three clusters, the target in these shares, guessed rightly."""
    rng = np.random.default_rng(seed)
    while True:
        labels, guesses = np.arange(90) % 3, rng.choice(3, 90, p=shares)
        source, target = (
            torch.tensor(4 * np.eye(3)[codes] + rng.standard_normal((90, 3)), requires_grad=True)
            for codes in (labels, guesses)
        )
        yield source, target, torch.tensor(labels), target.detach() + 20 * torch.eye(3)[guesses]


def pulls(loss, batch):
    loss(*batch).backward()
    return bool(batch[1].grad.any())


def test_the_dynamic_loss_watches_first_and_then_sees_no_gap_in_a_changed_mix():
    loss, batches = deep.DynamicMMDLoss(warm_up=20), guessed_batches([0.55, 0.45, 0])
    assert [pulls(loss, next(batches)) for _ in range(22)] == [True] + [False] * 19 + [True] * 2
    batch = next(batches)
    assert loss(*batch) < 0.5 * deep.DynamicMMDLoss(loss.mu_)(*batch)


def test_the_dynamic_loss_leaves_a_target_of_one_class_alone():
    loss, batches = deep.DynamicMMDLoss(warm_up=5), guessed_batches([0.9, 0.05, 0.05])
    assert not any([pulls(loss, next(batches)) for _ in range(30)][1:])


def test_the_dynamic_loss_resumes_from_a_checkpoint(tmp_path):
    loss, resumed, batches = (
        deep.DynamicMMDLoss(warm_up=5),
        deep.DynamicMMDLoss(),
        guessed_batches([0.5, 0.5, 0]),
    )
    for _ in range(10):
        loss(*next(batches))
    torch.save(loss.state_dict(), tmp_path / "loss.pt")
    resumed.load_state_dict(torch.load(tmp_path / "loss.pt", weights_only=True))
    batch = next(batches)
    assert resumed(*batch).item() == pytest.approx(loss(*batch).item())
    resumed.load_state_dict({"_extra_state": 0.25})
    assert resumed.mu_ == 0.25


def test_a_sure_guide_overrules_unsure_logits():
    source, target, labels, logits = next(guessed_batches([1 / 3] * 3))
    loss = deep.DynamicMMDLoss(1)
    guided = loss(source, target, labels, 0.01 * logits.roll(1, 1), guide=logits.softmax(1))
    assert guided.item() == pytest.approx(loss(source, target, labels, logits).item())
    with pytest.raises(ValueError, match="guide has shape"):
        loss(source, target, labels, logits, guide=logits[:, :2])
