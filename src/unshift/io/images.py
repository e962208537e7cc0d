"""Folders of images as embeddings from a pretrained model, with a cache."""

import hashlib
import io
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.progress import track
from ..errors import InputError, counted, listed, reading_as, require
from ..tables.cells import as_text
from ..tables.table import Table
from .arrays import Matrix

IMAGE_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".pgm",
    ".ppm",
}
# Photos in these formats are named as unreadable, not passed over like a stray file.
_OTHER_PHOTO_SUFFIXES = {".heic", ".heif"}
_BATCH = 16
_MAX_ASPECT = 16
# What stands for white in a file of deep grey: fractions, or 8, 12 or 16 bits of a sensor.
_FULL_SCALES = (1, 255, 4095, 65535)
# The same for a kind of pixel that the fitted images did not have.
_USUAL_SCALES = {"integer": 65535.0, "float": 1.0}
_CLASS_TOKENS = ("cls_token", "class_embedding")
_device: ContextVar[str | None] = ContextVar("device", default=None)


@dataclass
class ImageReading:
    """How images become the embeddings that a fitted model expects. The defaults are those of older files.

    Attributes
    ----------
    encoder
        The pretrained model.
    whole_image
        Whether every patch counts. Otherwise an encoder without a pooler gives its first token, be that a
        class token or a corner, and ViT-MAE hides patches at random.
    full_scales
        The value of white in "integer" and "float" images of more than 8 bits. With None, each has its own.
    """

    encoder: str
    whole_image: bool = False
    full_scales: dict[str, float] | None = None

    @classmethod
    def of(cls, encoder: str, images: Sequence[Path]) -> "ImageReading":
        """For a new model. All images share a scale, so that a dim one stays dimmer than a bright one."""
        scales = dict[str, float]()
        for _, kind, peak in _peaks(images):
            scales[kind] = max(scales.get(kind, 0), _full_scale(peak))
        return cls(encoder_name(encoder), True, _USUAL_SCALES | scales)

    def notes(self, images: Sequence[Path]) -> list[str]:
        """A warning of later images that are too bright for the fitted scale."""
        if self.full_scales is None:
            return []
        clipped = [image.name for image, kind, peak in _peaks(images) if peak > self.full_scales[kind]]
        if not clipped:
            return []
        return [
            f"Pixels above the fitted images' range were read as white in {counted(len(clipped), 'image')} "
            f"({listed(clipped, 3)}); adapt to these images to keep their detail."
        ]


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder, in order, through links, without hidden ones such as .DS_Store."""
    files, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        visible = (name for name in sorted(folders) if not name.startswith((".", "__MACOSX", "@eaDir")))
        folders[:] = [name for name in visible if Path(parent, name).resolve() not in seen]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES | _OTHER_PHOTO_SUFFIXES


def list_images(path: Path, classes: Sequence[str] | None = None) -> tuple[list[Path], Matrix]:
    """A folder's images, and their names and labels in a matrix whose features are still to be filled in.

    In a source (`classes` is None) the label is the top folder. In a target it is any folder on the
    image's path that is named like a class, and serves only to score.
    """
    files = visible_files(path) if path.is_dir() else [path]
    images = list(filter(is_image, files))
    if not images:
        raise InputError(f"{path} holds no images and no Parquet files; check the path")
    names = [image.relative_to(path if path.is_dir() else path.parent) for image in images]
    if classes is None:
        if all(len(name.parts) == 1 for name in names):
            raise InputError(
                f"{path} has no class folders; put each source image in a folder named for its class"
            )
        labels = [name.parts[0] if len(name.parts) > 1 else "" for name in names]
    else:
        known = {name.casefold() for name in classes}
        matches = [[part for part in name.parts[:-1] if as_text(part).casefold() in known] for name in names]
        labels = [parts[-1] if parts else "" for parts in matches]
    shown = [os.fsencode(name.as_posix()).decode(errors="replace") for name in names]
    matrix = Matrix(
        str(path), None, Table(str(path), pd.DataFrame({"folder": labels})), pd.DataFrame({"file": shown})
    )
    if strays := [file.name for file in files if not is_image(file)]:
        matrix.notes.append(
            f"{path}: passed over {counted(len(strays), 'file')} of other kinds ({listed(strays, 3)})."
        )
    return images, matrix


def encoder_name(encoder: str) -> str:
    """A local folder by its full path, so that a saved model finds it from anywhere."""
    return str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder


@contextmanager
def embedding_on(device: str | None) -> Iterator[None]:
    """Within this block, `embed` runs on that torch device. With None, it takes CUDA if there is any."""
    token = _device.set(device)
    try:
        yield
    finally:
        _device.reset(token)


def embed(images: Sequence[Path], reading: ImageReading) -> np.ndarray:
    """One row an image. The cache is keyed by content, so moved or renamed images are not embedded again."""
    require("images", "Reading images", "PIL", "torch", "transformers")
    stamp = _stamp(reading)
    keys = [hashlib.sha256(stamp + image.read_bytes()).digest() for image in images]
    with closing(_open_cache()) as store:
        rows = {
            key: row[0] for key in keys for row in store.execute("SELECT row FROM rows WHERE key = ?", [key])
        }
        pending = {key: image for key, image in zip(keys, images, strict=True) if key not in rows}
        queue = list(pending)
        for start in track(range(0, len(queue), _BATCH), "Embedding images"):
            batch = queue[start : start + _BATCH]
            pictures = [open_picture(pending[key], reading.full_scales) for key in batch]
            encode = _load_encoder(reading.encoder, reading.whole_image, _device.get(), stamp)
            fresh = dict(zip(batch, map(np.ndarray.tobytes, encode(pictures)), strict=True))
            with store:
                store.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?)", fresh.items())
            rows |= fresh
    return np.stack([np.frombuffer(rows[key], np.float32) for key in keys])


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from PIL import Image

    with reading_as("an image (remove or convert it)", path), Image.open(path) as opened:
        yield opened


def _deep_kind(picture: Any) -> str | None:
    """The kind of pixel in grey of more than 8 bits, which Pillow would clip to white."""
    return {"I": "integer", "F": "float"}.get(picture.mode[0])


def _grey_values(picture: Any) -> np.ndarray:
    return np.nan_to_num(np.asarray(picture, dtype=np.float32), posinf=0, neginf=0)


def _peaks(images: Sequence[Path]) -> Iterator[tuple[Path, str, float]]:
    """Each deep image, its kind of pixel and its brightest value. Of the others, only the header is read."""
    require("images", "Reading images", "PIL")
    for image in track(images, "Checking images"):
        with _opened(image) as picture:
            if kind := _deep_kind(picture):
                yield image, kind, float(_grey_values(picture).max())


def _full_scale(peak: float) -> float:
    return float(next((top for top in _FULL_SCALES if peak <= top), peak))


def open_picture(path: Path, full_scales: dict[str, float] | None = None) -> Any:
    """An image as a viewer shows it: upright, in RGB, and on white where it is transparent."""
    from PIL import Image, ImageOps

    with _opened(path) as opened:
        opened.draft("RGB", (1024, 1024))  # a large JPEG decodes several times faster at a reduced size
        picture = ImageOps.exif_transpose(opened)
        if kind := _deep_kind(picture):
            values = _grey_values(picture)
            white = _full_scale(values.max()) if full_scales is None else full_scales[kind]
            picture = Image.fromarray((values.clip(0, white) * (255 / white)).round().astype(np.uint8))
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        # Encoders enlarge the short side, which would make a thin strip enormous.
        longest = _MAX_ASPECT * min(picture.size)
        return picture.convert("RGB").resize((min(picture.width, longest), min(picture.height, longest)))


def _stamp(reading: ImageReading) -> bytes:
    """All that an embedding depends on, but for the image."""
    folder = Path(reading.encoder)
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    parts = [reading.encoder, *((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)]
    if reading != ImageReading(reading.encoder):  # an older model still finds what was cached for it
        parts.append(repr((reading.whole_image, sorted((reading.full_scales or {}).items()))))
    return repr(parts).encode()


def _open_cache() -> sqlite3.Connection:
    from pooch import os_cache

    folder = Path(os.environ.get("UNSHIFT_CACHE") or os_cache("unshift"))
    with reading_as(
        "a cache (delete it, or set UNSHIFT_CACHE to another folder)", folder / "embeddings.sqlite"
    ):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        store = sqlite3.connect(folder / "embeddings.sqlite", timeout=60)
        store.execute("CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, row BLOB)")
    return store


@cache
def _load_encoder(
    encoder: str, whole_image: bool, device: str | None, stamp: bytes
) -> Callable[[list[Any]], np.ndarray]:
    import torch
    from transformers import AutoImageProcessor, AutoModel
    from transformers.utils.logging import disable_progress_bar

    if not sys.stderr.isatty():
        disable_progress_bar()
    with reading_as("an image encoder (--encoder takes a Hugging Face name or a folder)", encoder):
        processor = AutoImageProcessor.from_pretrained(encoder, trust_remote_code=False)
        model = AutoModel.from_pretrained(encoder, trust_remote_code=False, dtype=torch.float32)
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    model = getattr(model, "vision_model", model).to(device).eval()
    summarise = _whole_image if whole_image else _pooled_or_first

    def encode(pictures: list[Any]) -> np.ndarray:
        pixels = processor(images=pictures, return_tensors="pt")["pixel_values"]
        with torch.inference_mode():
            return summarise(model, pixels.float().to(device)).flatten(1).cpu().numpy()

    return encode


def _whole_image(model: Any, pixels: Any) -> Any:
    """The pooler's output, or else the class token, or else the mean over all places in the image."""
    output = model(pixel_values=pixels, **_unmasked(model, pixels))
    # Checkpoints come without the weights of a dense pooler, such as ViT's, which are then random.
    is_dense = hasattr(getattr(model, "pooler", None), "dense")
    if getattr(output, "pooler_output", None) is not None and not is_dense:
        return output.pooler_output
    states = output.last_hidden_state
    if states.ndim == 4:  # images, channels, height, width
        return states.mean((2, 3))
    has_class_token = any(token in name for name, _ in model.named_parameters() for token in _CLASS_TOKENS)
    return states[:, 0] if has_class_token else states.mean(1)


def _unmasked(model: Any, pixels: Any) -> dict[str, Any]:
    """Have a masked autoencoder keep every patch. Returns the arguments that also keep them in order."""
    import torch

    if model.config.model_type != "vit_mae":
        return {}
    model.config.mask_ratio = 0.0
    order = torch.arange(model.embeddings.patch_embeddings.num_patches, device=pixels.device)
    return {"noise": order.float().expand(len(pixels), -1)}


def _pooled_or_first(model: Any, pixels: Any) -> Any:
    """What models that were saved without `whole_image` were fitted on."""
    output = model(pixel_values=pixels)
    if getattr(output, "pooler_output", None) is None or model.config.model_type in ("vit", "deit"):
        return output.last_hidden_state[:, 0]
    return output.pooler_output


def thumbnail(path: Path, pixels: int) -> bytes:
    """The image as a JPEG that fits in a square."""
    from PIL import ImageOps

    stream = io.BytesIO()
    ImageOps.contain(open_picture(path), (pixels, pixels)).save(stream, "JPEG", quality=90)
    return stream.getvalue()
