"""ttnn.Tensor. It holds its history; values are simulated when they are asked for."""

from __future__ import annotations

import collections
import copy
import dataclasses
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfpusim import _arrays, _native, _stand_ins
from sfpusim.ttnn import _graph
from sfpusim.ttnn.device import Device, GetDefaultDevice
from sfpusim.ttnn.types import DRAM_MEMORY_CONFIG, TILE_SIZE, DataType, Layout, MemoryConfig, Shape

_ORIGIN = "_sfpusim_origin"
_BLOCK_FLOATS = (DataType.BFLOAT8_B, DataType.BFLOAT4_B)

# PyTorch drops a tensor's attributes in `.float()` or `.squeeze()`, so the latest results are known by value too.
recent_downloads: collections.deque[Tensor] = collections.deque(maxlen=4)


class StandInWarning(UserWarning):
    """An op has no kernel in sfpusim, so its result is correctly rounded instead of the card's."""


class _RememberingArray(np.ndarray[Any, Any]):
    """A NumPy array that can carry an attribute."""


def _operator(op: str, mirrored: bool = False) -> Callable[[Tensor, Any], Tensor]:
    def method(self: Tensor, other: Any) -> Tensor:
        if not isinstance(other, (Tensor, int, float, np.number)):
            return NotImplemented  # type: ignore[no-any-return]
        return apply(op, (other, self) if mirrored else (self, other), {})

    return method


class Tensor:
    __array_ufunc__ = None  # So that a NumPy scalar on the left defers to this class.

    def __init__(
        self,
        tensor: Any,
        data_type: DataType | None = None,
        device: Device | None = None,
        layout: Layout | None = None,
        mem_config: MemoryConfig | None = None,
    ) -> None:
        native = _arrays.to_native(tensor)
        values = _arrays.to_numpy(native)
        self.node = _graph.Node(values.shape, data_type or _own_dtype(tensor, native), values)
        self.layout = layout or (Layout.TILE if self.dtype in _BLOCK_FLOATS else Layout.ROW_MAJOR)
        self._device = device
        self._memory = mem_config or DRAM_MEMORY_CONFIG
        self._values: NDArray[Any] | None = None

    @property
    def shape(self) -> Shape:
        return Shape(self.node.shape)

    @property
    def padded_shape(self) -> Shape:
        if self.layout != Layout.TILE:
            return self.shape
        shape = (1, 1, *self.shape)[-max(2, len(self.shape)) :]
        return Shape((*shape[:-2], *(extent + -extent % TILE_SIZE for extent in shape[-2:])))

    @property
    def dtype(self) -> DataType:
        return self.node.dtype

    def get_dtype(self) -> DataType:
        return self.dtype

    def get_layout(self) -> Layout:
        return self.layout

    def device(self) -> Device:
        return self._device or GetDefaultDevice()

    def memory_config(self) -> MemoryConfig:
        return self._memory

    def volume(self) -> int:
        return math.prod(self.shape)

    def to(self, *targets: Device | Layout | MemoryConfig | None) -> Tensor:
        moved = copy.copy(self)
        for target in targets:
            if isinstance(target, Device):
                moved._device, moved._values = target, None
            elif isinstance(target, Layout):
                moved.layout = target
            elif isinstance(target, MemoryConfig):
                moved._memory = target
        return moved

    def cpu(self, *_: Any, **__: Any) -> Tensor:
        return self.to()

    def deallocate(self, force: bool = False) -> None:
        """Python frees a tensor when nothing refers to it."""

    def holding(self, node: _graph.Node) -> Tensor:
        """Another value with this one's device, layout and memory."""
        result = self.to()
        result.node, result._values = node, None
        return result

    def become(self, other: Tensor) -> None:
        """For an op that writes into a tensor."""
        self.node, self._values = other.node, other._values

    def uploaded(self) -> Any:
        """An upload's values before they were rounded; for any other tensor, its values."""
        return self.values() if self.node.op else self.node.values

    def rearranged(self, move: Callable[[NDArray[Any]], Any]) -> Tensor:
        """Moves values on the host. Unless this is an upload, the history starts again from its result."""
        values = np.asarray(move(self.uploaded()))
        return self.holding(_graph.Node(values.shape, self.dtype, values, self.node.pad, stand_ins=self.node.stand_ins))

    def pad_to_tile(self, pad_value: float) -> Tensor:
        return self.holding(dataclasses.replace(self.rearranged(np.asarray).node, pad=float(pad_value)))

    def unpad_from_tile(self, shape: Sequence[int]) -> Tensor:
        return self if self.shape == list(shape) else self[tuple(slice(extent) for extent in shape)]

    def reshape(self, *shape: Any) -> Tensor:
        return self.rearranged(lambda values: values.reshape(*shape))

    def __getitem__(self, index: Any) -> Tensor:
        return self.rearranged(lambda values: values[index])

    def values(self) -> NDArray[Any]:
        """The device's values, as float32 for the float dtypes. The array is shared, and so read-only."""
        if self._values is None:
            self._values = _graph.simulate(self.node, self.device())
            self._values.flags.writeable = False
        return self._values

    def recording(self) -> _graph.Recording:
        return _graph.recording(self.node, self.device())

    def to_torch(self, dtype: Any = None) -> Any:
        """A PyTorch tensor, or without PyTorch a NumPy array, that remembers this tensor."""
        if _arrays.import_torch() is None:
            result = self.values().astype(dtype or self.values().dtype).view(_RememberingArray)
        else:
            result = _arrays.to_torch(self.values(), self.dtype == DataType.BFLOAT16)
            result = result if dtype is None else result.to(dtype)
        origin = self.to(self.device())
        origin._values = self._values
        setattr(result, _ORIGIN, _Origin(origin))
        recent_downloads.append(origin)
        return result

    def __repr__(self) -> str:
        return f"ttnn.Tensor({self.values()}, shape={self.shape}, dtype={self.dtype}, layout={self.layout})"

    def __neg__(self) -> Tensor:
        return apply("neg", (self,), {})

    def __bool__(self) -> bool:
        raise TypeError("a ttnn tensor has no truth value; convert it with ttnn.to_torch")

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("rsub")
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", mirrored=True)
    __pow__ = _operator("pow")
    __lt__, __le__, __gt__, __ge__ = _operator("lt"), _operator("le"), _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__


@dataclasses.dataclass(frozen=True)
class _Origin:
    """Pickles as an empty mapping, so that a saved result is a plain tensor to the weights-only loader."""

    tensor: Tensor

    def __reduce__(self) -> tuple[Any, ...]:
        return collections.OrderedDict, ()


def _own_dtype(given: Any, native: _native.Array) -> DataType:
    kind = _arrays.plain_numpy(given).dtype.kind
    if native.element == _native.Element.float64:
        return DataType.FLOAT32 if kind == "f" else DataType.INT32
    return DataType[native.element.name.upper()]


def apply(op: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> Tensor:
    """Records a call of a library op."""
    tensors = [value for value in (*arguments, *keywords.values()) if isinstance(value, Tensor)]
    if not tensors:
        raise TypeError(f"ttnn.{op} needs a ttnn tensor; make one with ttnn.from_torch")
    first = next((tensor for tensor in tensors if tensor._device), tensors[0])
    if any(tensor._device not in (None, first._device) for tensor in tensors):
        raise ValueError(f"the operands of ttnn.{op} are on different devices")

    def recorded(value: Any) -> Any:
        return value.node if isinstance(value, Tensor) else value

    call = dataclasses.replace(
        first.node,
        op=op,
        arguments=tuple(map(recorded, arguments)),
        keywords={key: recorded(value) for key, value in keywords.items()},
    )
    node, stand_ins = _graph.typed_call(call, first.device())
    _stand_ins.used.update(stand_ins)
    for name in stand_ins:
        warnings.warn(f"sfpusim has no kernel for {name}: it ran as a correctly rounded stand-in", StandInWarning, 3)
    return first.to(first.device()).holding(node)


def plain_values(value: Any) -> NDArray[Any]:
    """Of a ttnn tensor, a PyTorch tensor or an array."""
    return value.values() if isinstance(value, Tensor) else _arrays.values_of(value)


def origin_of(value: Any) -> Tensor | None:
    """The ttnn tensor that `value` is, or that to_torch made it from, as long as its values are unchanged."""
    if isinstance(value, Tensor):
        return value
    remembered = getattr(value, _ORIGIN, None)
    candidates = [remembered.tensor] if isinstance(remembered, _Origin) else list(reversed(recent_downloads))
    values = _arrays.values_of(value).reshape(-1)
    return next((c for c in candidates if np.array_equal(c.values().reshape(-1), values, equal_nan=True)), None)
