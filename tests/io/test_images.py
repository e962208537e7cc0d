import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import unshift
from unshift.cli import main
from unshift.errors import InputError
from unshift.io import images

Image = pytest.importorskip("PIL.Image")
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """A source with a folder a class, and a target of no fixed layout; both with stray files."""
    monkeypatch.setenv("UNSHIFT_CACHE", str(tmp_path / "cache"))
    names = [
        "a/red/1.png",
        "a/red/more/2.JPG",
        "a/blue/3.png",
        "a/blue/4.png",
        "b/5.png",
        "b/day 1/Blue/6.png",
    ]
    for n, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (20, 16), (n, 0, 250) if "lue" in name else (250, 0, n)).save(tmp_path / name)
    for stray in ("a/red/notes.txt", "a/red/._1.png", "b/Thumbs.db"):
        (tmp_path / stray).write_text("no image")
    return tmp_path / "a", tmp_path / "b"


@pytest.fixture
def mean_colour(monkeypatch):
    """Stands in for the encoder, and records how many pictures it saw."""
    seen = []

    def encode(pictures):
        seen.extend(pictures)
        return np.array([np.mean(picture, axis=(0, 1)) for picture in pictures], np.float32)

    monkeypatch.setattr(images, "_load_encoder", lambda *_: encode)
    return seen


def test_folders_give_labels_and_names(folders, mean_colour, read):
    domains = read(*folders)
    assert list(domains.y) == ["blue", "blue", "red", "red"]
    assert list(domains.X.argmax(axis=1)) == [2, 2, 0, 0]
    assert list(domains.identifiers["file"]) == ["5.png", "day 1/Blue/6.png"]
    assert (list(domains.truth.rows), list(domains.truth.values)) == ([False, True], ["blue"])


def test_only_changed_images_are_embedded_again(folders, mean_colour, read):
    read(*folders)
    Image.new("RGB", (9, 9), "green").save(folders[1] / "5.png")
    assert read(*folders).X_target[0].argmax() == 1
    assert len(mean_colour) == 6 + 1


def test_an_unreadable_image_is_named(folders, mean_colour, read):
    (folders[1] / "cut.png").write_bytes((folders[1] / "5.png").read_bytes()[:50])
    with pytest.raises(InputError, match=r"cut\.png"):
        read(*folders)


def test_pictures_look_as_in_a_viewer(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (20, 10), 90).save(tmp_path / "turned.jpg", exif=exif)
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.fromarray(np.full((4, 4), 32896, np.uint16)).save(tmp_path / "deep.png")
    turned, clear, deep = (
        images.open_picture(tmp_path / name) for name in ("turned.jpg", "clear.png", "deep.png")
    )
    assert turned.size == (10, 20)
    assert [picture.getpixel((0, 0)) for picture in (turned, clear, deep)] == [
        (90,) * 3,
        (255,) * 3,
        (128,) * 3,
    ]


def test_an_encoder_in_a_local_folder(folders, read, tmp_path):
    config = transformers.Dinov2Config(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=1, image_size=28
    )
    transformers.Dinov2Model(config).save_pretrained(tmp_path / "encoder")
    (tmp_path / "encoder/preprocessor_config.json").write_text(
        '{"image_processor_type": "BitImageProcessor", "size": {"shortest_edge": 28}, "crop_size": 28}'
    )
    X = read(*folders, encoder=str(tmp_path / "encoder")).X
    assert X.shape == (4, 8)
    assert np.linalg.norm(X[0] - X[1]) < np.linalg.norm(X[0] - X[2])


TOKENS = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
PATCHES = TOKENS | {"image_size": 32, "patch_size": 8}
STAGES = {"num_encoder_blocks": 1, "depths": [1], "hidden_sizes": [8], "patch_sizes": [4], "strides": [4]}
ATTENDING = STAGES | {"num_attention_heads": [1]}
# Each kind's settings, and what its own classifier in transformers reads of the last states.
ENCODERS = {
    "segformer": ("segformer", ATTENDING, lambda states: states.mean((2, 3))),
    "flat segformer": ("segformer", ATTENDING | {"reshape_last_stage": False}, lambda states: states.mean(1)),
    "poolformer": ("poolformer", STAGES, lambda states: states.mean((2, 3))),
    "ijepa": ("ijepa", PATCHES, lambda states: states.mean(1)),
    "vit": ("vit", PATCHES, lambda states: states[:, 0]),
    "vit_msn": ("vit_msn", PATCHES, lambda states: states[:, 0]),
    "yolos": ("yolos", PATCHES | {"image_size": [32, 32]}, lambda states: states[:, 0]),
}


@pytest.fixture
def pictures(tmp_path, monkeypatch, rng):
    monkeypatch.setenv("UNSHIFT_CACHE", str(tmp_path / "cache"))
    paths = [tmp_path / f"{n}.png" for n in range(2)]
    for path in paths:
        Image.fromarray(rng.integers(0, 256, (32, 32, 3), np.uint8)).save(path)
    return paths


def saved_encoder(folder, kind, settings):
    """A tiny model with random weights, whose processor only divides by 255."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **settings))
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": 32, "do_normalize": false}'
    )
    return model.eval()


def last_states(model, paths):
    pixels = np.array([images.open_picture(path) for path in paths], np.float32).transpose(0, 3, 1, 2) / 255
    return model(torch.asarray(pixels)).last_hidden_state.detach().numpy()


@pytest.mark.parametrize("name", ENCODERS)
def test_each_kind_of_encoder_sums_up_the_whole_image(name, pictures, tmp_path):
    kind, settings, summary = ENCODERS[name]
    states = last_states(saved_encoder(tmp_path / kind, kind, settings), pictures)
    reading = images.ImageReading.of(str(tmp_path / kind), pictures)
    assert_allclose(images.embed(pictures, reading), summary(states), atol=1e-5)


def test_a_masked_autoencoder_sees_every_patch(pictures, tmp_path, monkeypatch):
    saved_encoder(tmp_path / "mae", "vit_mae", PATCHES)
    unmasked = transformers.AutoModel.from_pretrained(tmp_path / "mae", mask_ratio=0.0)
    reading = images.ImageReading.of(str(tmp_path / "mae"), pictures)
    first = images.embed(pictures, reading)
    assert_allclose(first, last_states(unmasked, pictures)[:, 0], atol=1e-5)
    monkeypatch.setenv("UNSHIFT_CACHE", str(tmp_path / "another"))
    assert_array_equal(images.embed(pictures, reading), first)


def test_an_older_model_keeps_its_embeddings(pictures, tmp_path):
    states = last_states(saved_encoder(tmp_path / "ijepa", "ijepa", PATCHES), pictures)
    images.embed(pictures, images.ImageReading.of(str(tmp_path / "ijepa"), pictures))  # fills the cache
    older = images.ImageReading(str(tmp_path / "ijepa"))
    assert_allclose(images.embed(pictures, older), states[:, 0], atol=1e-5)


def write_greys(folder, levels, dtype=np.uint16):
    folder.mkdir(parents=True)
    paths = [folder / f"{level}.tif" for level in levels]
    for path, level in zip(paths, levels, strict=True):
        Image.fromarray(np.full((4, 4), level, dtype)).save(path)
    return paths


@pytest.mark.parametrize(
    ("levels", "dtype", "white"),
    [
        ([1, 250, 4000, 60000], np.uint16, 65535),
        ([250, 4000], np.uint16, 4095),
        ([0.5, 200], np.float32, 255),
    ],
)
def test_deep_images_share_one_scale(levels, dtype, white, pictures, mean_colour, tmp_path):
    paths = write_greys(tmp_path / "deep", levels, dtype)
    found = images.embed(paths, images.ImageReading.of("any", paths))[:, 0]
    assert_allclose(found, 255 * np.array(levels) / white, atol=0.5)
    assert images.embed(paths, images.ImageReading("any"))[0, 0] > 127  # older models scale each alone


def test_floats_and_integers_have_scales_of_their_own(pictures, mean_colour, tmp_path):
    paths = write_greys(tmp_path / "a", [0.2, np.nan], np.float32) + write_greys(tmp_path / "b", [819])
    assert list(images.embed(paths, images.ImageReading.of("any", paths))[:, 0]) == [51, 0, 51]


def test_a_saved_model_keeps_its_scale(pictures, mean_colour, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folders = {
        "old/dim": range(200, 250, 10),
        "old/lit": range(3500, 4000, 100),
        "new": [230, 240, 3650, 3750],
    }
    for name, levels in (folders | {"later": [245, 5000]}).items():
        write_greys(tmp_path / name, levels)
    assert main(["adapt", "old", "new", "-o", "a.csv", "--save", "m"]) == 0
    assert unshift.load("m").reading.whole_image
    assert main(["predict", "m", "later", "-o", "b.csv", "--encoder", "moved"]) == 0
    assert list(pd.read_csv("b.csv")["prediction"]) == ["dim", "lit"]
    assert [picture.getpixel((0, 0))[0] for picture in mean_colour[-2:]] == [15, 255]
    assert "read as white in 1 image ('5000.tif')" in " ".join(capsys.readouterr().err.split())


def test_the_commands_device_reaches_the_encoder(folders, tmp_path, monkeypatch, gpu):
    monkeypatch.chdir(tmp_path)
    saved_encoder(tmp_path / "vit", "vit", PATCHES)
    for n, command in enumerate(["adapt a b --encoder vit --save m", "predict m b"]):
        monkeypatch.setenv("UNSHIFT_CACHE", f"cache{n}")
        gpu.used.clear()
        assert main(f"{command} -o {n}.csv --device mps".split()) == 0
        assert "conv2d" in gpu.used
