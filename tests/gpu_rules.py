"""A GPU's rules, kept on the CPU. A tensor is on the device if its storage bears a mark, as do its views."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

DEVICE, CPU = torch.device("mps", 0), torch.device("cpu")
# Apple's GPUs lack these, in some or all of the torch releases that unshift allows.
LACKING = {
    "linalg_cholesky",
    "linalg_eigh",
    "linalg_lu_factor",
    "linalg_lu_solve",
    "linalg_qr",
    "sparse_coo_tensor",
}
MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "__set__"}


def tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, Tensor) else []


def is_marked(tensor):
    return not tensor.is_sparse and hasattr(tensor.untyped_storage(), "on_gpu")


def destination(*args, **kwargs):
    """The device, the precision and the options that the arguments of `to` ask for."""
    device, *others = torch._C._nn._parse_to(*args, **kwargs)
    return DEVICE if any(map(is_marked, tensors_in(args))) else device, *others


class GpuRules(TorchFunctionMode):
    """No float64 on the device, no mixing of devices, and no NumPy without `.cpu()`.

    `used` has the names of the functions that ran on the device.
    """

    def __init__(self):
        super().__init__()
        self.used = set()

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        if func is torch.device:
            return func(*args, **kwargs)
        if func is torch._C._nn._parse_to:
            return destination(*args, **kwargs)
        inputs = tensors_in([args, list(kwargs.values())])
        on_gpu = any(map(is_marked, inputs))
        if on_gpu and name == "__get__" and func.__self__ is Tensor.device:
            return DEVICE
        if on_gpu and name in ("numpy", "__array__"):
            raise TypeError("can't convert mps:0 device type tensor to numpy. Use Tensor.cpu() first.")
        if name == "to":
            device, dtype, *_ = destination(*args[1:], **kwargs)
            args, kwargs = args[:1], {"dtype": dtype or args[0].dtype, "device": device}
        device = CPU if name == "cpu" else kwargs.get("device")
        if device is None:
            if on_gpu and name not in MAY_MIX:
                self._check_together(name, inputs)
            to_gpu = is_marked(inputs[0]) if name == "copy_" else on_gpu
        else:
            to_gpu = torch.device(device).type == DEVICE.type
            kwargs |= {"device": CPU} if "device" in kwargs else {}
        if to_gpu and name in LACKING:
            raise NotImplementedError(f"{name} is not implemented for the MPS device.")
        result = func(*args, **kwargs)
        if device is not None and to_gpu != on_gpu and isinstance(result, Tensor) and not result.is_sparse:
            result = result.clone()  # a move never shares memory
        if to_gpu:
            self.used.add(name)
            for tensor in tensors_in(result):
                if tensor.dtype == torch.float64:
                    raise TypeError(f"{name}: the MPS framework doesn't support float64.")
                tensor.untyped_storage().on_gpu = True
        return result

    @staticmethod
    def _check_together(name, inputs):
        """Single numbers may come from the CPU, and so may the indices into a tensor on the device."""
        if name in ("__getitem__", "__setitem__") and is_marked(inputs[0]):
            inputs = [tensor for tensor in inputs if tensor.is_floating_point()]
        if any(tensor.ndim and not is_marked(tensor) for tensor in inputs):
            raise RuntimeError(f"{name}: expected all tensors to be on the same device.")

    @staticmethod
    def lend_generator(monkeypatch):
        """The device draws its random numbers from the CPU's generator."""

        class Generator(torch.Generator):
            def __new__(cls, device=CPU):
                return super().__new__(cls, CPU)

        monkeypatch.setattr(torch, "Generator", Generator)
        monkeypatch.setattr(torch.mps, "get_rng_state", lambda *_: torch.get_rng_state())
        monkeypatch.setattr(torch.mps, "set_rng_state", lambda state, *_: torch.set_rng_state(state))
