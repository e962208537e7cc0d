"""Class codes from the labels, logits and probabilities that the dynamic loss is given."""

from typing import Any

import numpy as np
import torch

from ..core.backend import to_numpy
from ..core.class_shares import counted_shares
from .mix import known_shares


def read_guesses(logits: Any, guide: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's code, and the classes' shares of the votes. A guide's count as far as it is sure."""
    own = class_codes(logits, n_rows, "target_logits")
    if guide is None:
        return own, known_shares(own)
    guide, logits = np.asarray(to_numpy(guide), float), torch.as_tensor(logits)
    if guide.shape != logits.shape or guide.ndim != 2:
        raise ValueError(
            f"guide has shape {guide.shape} and target_logits {tuple(logits.shape)}; they must match."
        )
    sureness = guide.max(1).mean()
    votes = (known_shares(own, guide.shape[1]) + sureness * counted_shares(guide)) / (1 + sureness)
    return np.argmax(to_numpy(logits.float().softmax(1)) + guide, axis=1), votes


def class_codes(values: Any, n_rows: int, name: str) -> np.ndarray:
    """Class codes from codes, or from a score for each class. Any negative code, for no class, is −1."""
    values = None if values is None else torch.as_tensor(values)
    if values is not None and values.ndim == 2 and values.shape[1] > 1:
        values = values.argmax(1)
    if values is None or values.shape != (n_rows,) or values.is_floating_point():
        got = None if values is None else f"{values.dtype} of shape {tuple(values.shape)}"
        raise ValueError(
            f"DynamicMMDLoss needs {name} with an integer class code, or a score for each class, for each of "
            f"{n_rows} rows, but got {got}. For a single logit, pass logits.flatten() > 0."
        )
    return np.maximum(to_numpy(values).astype(np.int64), -1)
