"""The default's probabilities for the target, which guide the alignment of a network."""

import numpy as np

from ..auto.adapter import AutoAdapter
from ..core.blocks import sample_indices
from ..core.progress import track
from ..methods.domains import Domains
from .rows import Rows

# Larger rows, such as photographs, mean little before an encoder has read them.
_MOST_ENTRIES = 4096
# It is fitted on this many rows of each domain, which keeps its time below the network's.
_ROWS = 5000


def guide_for(domains: Domains, n_classes: int) -> np.ndarray | None:
    """(n_target_rows, n_classes), from the rows laid flat; None if they are too large for that."""
    if np.prod(domains.source.shape[1:]) > _MOST_ENTRIES:
        return None
    n_rows = len(domains.target)
    old, new = sample_indices(len(domains.y), _ROWS, domains.y), sample_indices(n_rows, _ROWS)
    labels = domains.y[old]
    if len(np.unique(labels)) < n_classes:  # one is known only from an answer
        return None
    model = AutoAdapter().fit(_flat(domains.source, old), labels, X_target=_flat(domains.target, new))
    blocks = track(np.split(np.arange(n_rows), range(_ROWS, n_rows, _ROWS)), "Guessing the target's classes")
    return np.concatenate([model.predict_proba(_flat(domains.target, block)) for block in blocks])


def _flat(rows: Rows, numbers: np.ndarray) -> np.ndarray:
    batch = rows.read(numbers).cpu().flatten(1)
    return (batch if batch.dtype.itemsize == 8 else batch.float()).numpy()
