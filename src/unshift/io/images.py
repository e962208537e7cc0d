"""Folders of images as embeddings from a pretrained model, with a cache."""

import hashlib
import io
import os
import sqlite3
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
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


@dataclass
class ImageReading:
    """The pretrained model whose embeddings a fitted model expects."""

    encoder: str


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


def embed(images: Sequence[Path], encoder: str) -> np.ndarray:
    """One row an image. The cache is keyed by content, so moved or renamed images are not embedded again."""
    require("images", "Reading images", "PIL", "torch", "transformers")
    stamp = _encoder_stamp(encoder)
    keys = [hashlib.sha256(stamp + image.read_bytes()).digest() for image in images]
    with closing(_open_cache()) as store:
        rows = {
            key: row[0] for key in keys for row in store.execute("SELECT row FROM rows WHERE key = ?", [key])
        }
        pending = {key: image for key, image in zip(keys, images, strict=True) if key not in rows}
        queue = list(pending)
        for start in track(range(0, len(queue), _BATCH), "Embedding images"):
            batch = queue[start : start + _BATCH]
            pictures = [open_picture(pending[key]) for key in batch]
            fresh = dict(
                zip(batch, map(np.ndarray.tobytes, _load_encoder(encoder, stamp)(pictures)), strict=True)
            )
            with store:
                store.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?)", fresh.items())
            rows |= fresh
    return np.stack([np.frombuffer(rows[key], np.float32) for key in keys])


def open_picture(path: Path) -> Any:
    """An image as a viewer shows it: upright, in RGB, and on white where it is transparent."""
    from PIL import Image, ImageOps

    with reading_as("an image (remove or convert it)", path), Image.open(path) as opened:
        opened.draft("RGB", (1024, 1024))  # a large JPEG decodes several times faster at a reduced size
        picture = ImageOps.exif_transpose(opened)
        if picture.mode.startswith(("I", "F")):  # Pillow would clip 16-bit grey to white
            values = np.asarray(picture, dtype=np.float32)
            full_scale = next((top for top in (1, 255, 4095, 65535) if values.max() <= top), values.max())
            picture = Image.fromarray((values.clip(0) * (255 / full_scale)).round().astype(np.uint8))
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        # Encoders enlarge the short side, which would make a thin strip enormous.
        longest = _MAX_ASPECT * min(picture.size)
        return picture.convert("RGB").resize((min(picture.width, longest), min(picture.height, longest)))


def _encoder_stamp(encoder: str) -> bytes:
    files = sorted(Path(encoder).iterdir()) if Path(encoder).is_dir() else []
    return repr(
        [encoder, *((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)]
    ).encode()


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
def _load_encoder(encoder: str, stamp: bytes) -> Callable[[list[Any]], np.ndarray]:
    import torch
    from transformers import AutoImageProcessor, AutoModel
    from transformers.utils.logging import disable_progress_bar

    if not sys.stderr.isatty():
        disable_progress_bar()
    with reading_as("an image encoder (--encoder takes a Hugging Face name or a folder)", encoder):
        processor = AutoImageProcessor.from_pretrained(encoder, trust_remote_code=False)
        model = AutoModel.from_pretrained(encoder, trust_remote_code=False, dtype=torch.float32)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = getattr(model, "vision_model", model).to(device).eval()

    def encode(pictures: list[Any]) -> np.ndarray:
        with torch.inference_mode():
            output = model(
                pixel_values=processor(images=pictures, return_tensors="pt")["pixel_values"].to(device)
            )
        # ViT checkpoints come without their pooler's weights, so the class token stands in for it.
        is_pooled = getattr(output, "pooler_output", None) is not None and model.config.model_type not in (
            "vit",
            "deit",
        )
        rows = output.pooler_output if is_pooled else output.last_hidden_state[:, 0]
        return rows.flatten(1).cpu().numpy()

    return encode


def thumbnail(path: Path, pixels: int) -> bytes:
    """The image as a JPEG that fits in a square."""
    from PIL import ImageOps

    stream = io.BytesIO()
    ImageOps.contain(open_picture(path), (pixels, pixels)).save(stream, "JPEG", quality=90)
    return stream.getvalue()
