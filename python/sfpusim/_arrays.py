"""NumPy arrays and PyTorch tensors, to and from the simulator's arrays. PyTorch is imported only on demand."""

from __future__ import annotations

import importlib
import io
import pickle
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfpusim._native import Array, Element
from sfpusim.errors import InputError

_WORD_TYPES: dict[Element, type[Any]] = {
    Element.float32: np.float32,
    Element.int32: np.int32,
    Element.uint32: np.uint32,
}


def import_torch() -> Any:
    """The torch module, or None if it is not installed."""
    try:
        return importlib.import_module("torch")
    except ImportError:
        return None


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def plain_numpy(value: Any) -> NDArray[Any]:
    """The values in NumPy. bfloat16, which it lacks, becomes two raw bytes an element, as in a TOSA file."""
    if type(value).__module__.startswith("ttnn._ttnn."):
        value = sys.modules["ttnn"].to_torch(value)
    if is_torch(value):
        torch = sys.modules["torch"]
        value = value.detach().cpu()
        if value.dtype == torch.bfloat16:
            return np.asarray(value.contiguous().view(torch.int16).numpy().view("V2"))
        value = (value.float() if value.is_floating_point() and value.element_size() == 1 else value).numpy()
    try:
        array = np.ma.filled(value, np.nan) if np.ma.is_masked(value) else np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"expected an array of numbers: {error}") from error
    if array.dtype.name == "bfloat16":  # From ml_dtypes.
        return np.asarray(array.view("V2"))
    return np.asarray(array)


def to_native(value: Any) -> Array:
    array = plain_numpy(value)
    shape, kind, size = list(array.shape), array.dtype.kind, array.dtype.itemsize
    flat = np.ascontiguousarray(array).reshape(-1)
    if kind == "V" and size == 2:
        return Array.from_words(shape, Element.bfloat16, np.left_shift(flat.view(np.uint16), 16, dtype=np.uint32))
    if kind not in "biuf":
        raise InputError(f"expected an array of real numbers, not a {type(value).__name__} of {array.dtype}")
    if size > 4:
        return Array.from_doubles(shape, flat.astype(np.float64, copy=False))
    if kind == "u" and size == 2:
        return Array.from_words(shape, Element.uint16, flat.astype(np.uint32))
    element = Element.float32 if kind == "f" else Element.uint32 if kind == "u" and size == 4 else Element.int32
    return Array.from_words(shape, element, flat.astype(_WORD_TYPES[element], copy=False).view(np.uint32))


def to_numpy(array: Array) -> NDArray[Any]:
    """bfloat16 comes out as float32."""
    if array.element == Element.uint16:
        return np.frombuffer(array.storage(), np.uint32).astype(np.uint16).reshape(array.shape)
    dtype = np.float64 if array.element == Element.float64 else _WORD_TYPES.get(array.element, np.float32)
    return np.frombuffer(array.storage(), dtype).reshape(array.shape)


def values_of(value: Any) -> NDArray[Any]:
    return to_numpy(to_native(value))


def to_torch(values: NDArray[Any], bfloat16: bool) -> Any:
    """With `bfloat16`, float32 values that are already bfloat16 keep their bits, NaNs included."""
    torch = import_torch()
    if bfloat16:
        halves = np.asarray(values.view(np.uint32) >> 16).astype(np.uint16).view(np.int16)
        return torch.from_numpy(halves).view(torch.bfloat16)
    if values.dtype.kind == "u" and not hasattr(torch, values.dtype.name):
        return torch.from_numpy(values.astype(np.int64))
    return torch.from_numpy(values.copy())


def _tensors_in(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if is_torch(value):
        yield path, value
    elif isinstance(value, (Mapping, list, tuple)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _tensors_in(item, f"{path}.{key}" if path else str(key))


def load_torch_file(content: bytes, member: str) -> Array:
    """Reads what torch.save wrote with PyTorch's weights-only loader, which runs no code from the file."""
    torch = import_torch()
    if torch is None:
        raise InputError("reading a PyTorch file needs PyTorch: pip install torch")
    try:
        tensors = dict(_tensors_in(torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)))
    except (pickle.UnpicklingError, EOFError, RuntimeError, OSError) as error:
        raise InputError(
            "PyTorch's weights-only loader refuses it: it is damaged, or holds objects other than tensors"
        ) from error
    if not member and len(tensors) == 1:
        member = next(iter(tensors))
    if member not in tensors:
        names = ", ".join(list(tensors)[:20]) + (", ..." if len(tensors) > 20 else "")
        problem = f"it has no tensor '{member}'" if member else f"it holds {len(tensors)} tensors"
        raise InputError(f"{problem}; pick one as FILE:NAME, from {names}" if names else problem)
    return to_native(tensors[member])
