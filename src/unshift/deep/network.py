"""A copy of the user's encoder, between a scaling of its input and a linear head."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from ..core.backend import has_double, to_device, to_numpy
from ..core.blocks import sample_indices
from ..core.rows import moments
from ..core.scaling import spreads
from .rows import Rows

# The scaling is measured on about this many rows, or entries, of each domain.
_SCALING_ROWS, _SCALING_ENTRIES = 4096, 2**23
_LARGEST_SCORE = 6
_CPU = torch.device("cpu")


class Scaling(nn.Module):
    """(rows − mean) / spread in the encoder's precision. Token numbers pass unchanged."""

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: tuple[int, ...], dtype: torch.dtype, widest: torch.dtype) -> None:
        super().__init__()
        self.dtype = dtype
        self.register_buffer("mean", torch.zeros(shape, dtype=widest))
        self.register_buffer("spread", torch.ones(shape, dtype=widest))

    def forward(self, rows: Tensor) -> Tensor:
        if self.dtype.is_floating_point:
            rows = to_device(rows, self.mean.device).to(self.mean.dtype)
            return ((rows - self.mean) / self.spread).to(self.dtype)
        return rows.to(self.mean.device, self.dtype)


class Network(nn.Module):
    """Rows in, logits out. `example` is a batch of rows, of the type that the network is trained on."""

    def __init__(
        self, encoder: nn.Module, example: Tensor, n_classes: int, device: torch.device = _CPU
    ) -> None:
        super().__init__()
        # Adam's steps underflow in half precision, so such an encoder is trained in float32.
        double = has_double(device) and any(
            weights.dtype == torch.float64 for weights in encoder.parameters()
        )
        dtype = torch.float64 if double else torch.float32
        encoder = deepcopy(encoder).eval()
        self.encoder = encoder.to(device).double() if double else encoder.float().to(device)
        tables = [part for part in self.encoder.modules() if isinstance(part, nn.Embedding | nn.EmbeddingBag)]
        for table in tables:
            table.sparse = False  # Adam takes dense gradients only
        # Such an encoder may use its input as row numbers of a table, which must not be scaled.
        self.looks_up = bool(tables)
        # float64 keeps a large offset from swamping a column's spread; Apple's GPUs do not have it.
        widest = torch.float64 if example.dtype.itemsize == 8 and has_double(device) else dtype
        self.scaling = Scaling(example.shape[1:] if example.ndim == 2 else (), dtype, widest).to(device)
        kinds = [torch.int64, dtype] if tables and not example.is_floating_point() else [dtype]
        self.head = nn.Linear(self._probe(example, kinds), n_classes, dtype=dtype).to(device)

    @torch.no_grad()
    def _probe(self, example: Tensor, kinds: list[torch.dtype]) -> int:
        """Settle on the first kind of input that the encoder takes. Returns the number of its features."""
        errors = []
        for kind in kinds:
            self.scaling.dtype = kind
            try:
                return self.features(example).shape[1]
            except (RuntimeError, TypeError, IndexError) as error:
                errors.append(error)
        raise ValueError(
            f"The encoder cannot take a batch of shape {tuple(example.shape)}, {kinds[0]}: {errors[0]}"
        ) from errors[0]

    def features(self, rows: Tensor) -> Tensor:
        features = self.encoder(self.scaling(rows))
        if not isinstance(features, Tensor) or features.ndim < 2 or features.shape[0] != rows.shape[0]:
            got = (
                f"shape {tuple(features.shape)}" if isinstance(features, Tensor) else type(features).__name__
            )
            raise ValueError(
                f"The encoder must give one tensor of features for all {len(rows)} rows, but gave {got}. "
                "Wrap it in a module that picks those out."
            )
        return features.flatten(1)

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.features(rows))

    def train(self, mode: bool = True) -> "Network":
        """Frozen parts stay in evaluation mode, so that their batch statistics are frozen too."""
        super().train(mode)
        for part in self.encoder.modules():
            if {weights.requires_grad for weights in part.parameters()} == {False}:
                part.eval()
        return self

    def standardise(self, mean: np.ndarray, spread: np.ndarray) -> None:
        for buffer, values in ((self.scaling.mean, mean), (self.scaling.spread, spread)):
            buffer.copy_(torch.as_tensor(values).reshape(buffer.shape))


def input_moments(sides: list[Rows]) -> tuple[np.ndarray, np.ndarray]:
    """The mean and spread of each column of a table, or of all entries of rows with more axes."""
    size = int(np.clip(_SCALING_ENTRIES // np.prod(sides[0].shape[1:]), 8, _SCALING_ROWS))
    sample = np.concatenate(
        [to_numpy(side.read(sample_indices(len(side), size)).cpu().double()) for side in sides]
    )
    sample = sample if sample.ndim == 2 else sample.reshape(-1, 1)
    pooled = moments(sample)
    # A column that is nearly always the same, like a pixel at the edge, must not leap when it does change.
    return pooled.mean, np.maximum(spreads(pooled), np.abs(sample - pooled.mean).max(axis=0) / _LARGEST_SCORE)
