import numpy as np
import pytest

from unshift.errors import InputError
from unshift.io import images

Image = pytest.importorskip("PIL.Image")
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
