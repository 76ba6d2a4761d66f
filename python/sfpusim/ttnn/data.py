"""Making tensors, and moving them between the host and the device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sfpusim.ttnn.device import Device
from sfpusim.ttnn.tensor import Tensor
from sfpusim.ttnn.types import DataType, Layout, MemoryConfig


def from_torch(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    pad_value: float | None = None,
    **_: Any,
) -> Tensor:
    """Takes a PyTorch tensor or a NumPy array. Without `dtype`, the tensor keeps its own."""
    result = Tensor(tensor, dtype, device, layout, memory_config)
    return result if pad_value is None else result.pad_to_tile(pad_value)


as_tensor = from_torch


def to_torch(tensor: Tensor, dtype: Any = None, **_: Any) -> Any:
    """Runs the recorded graph. The result remembers it, for `sfpusim.explain` and `sfpusim.testing`."""
    return tensor.to_torch(dtype)


def to_device(tensor: Tensor, device: Device, memory_config: MemoryConfig | None = None, **_: Any) -> Tensor:
    return tensor.to(device, memory_config)


def from_device(tensor: Tensor, **_: Any) -> Tensor:
    return tensor.cpu()


def to_layout(tensor: Tensor, layout: Layout, memory_config: MemoryConfig | None = None, **_: Any) -> Tensor:
    return tensor.to(layout, memory_config)


def to_memory_config(tensor: Tensor, memory_config: MemoryConfig, **_: Any) -> Tensor:
    return tensor.to(memory_config)


def deallocate(tensor: Tensor, force: bool = False) -> None:
    tensor.deallocate(force)


def reshape(input_tensor: Tensor, shape: Sequence[int], **_: Any) -> Tensor:
    return input_tensor.reshape(tuple(shape))


def permute(input_tensor: Tensor, dims: Sequence[int], **_: Any) -> Tensor:
    return input_tensor.rearranged(lambda values: values.transpose(dims))


def squeeze(input_tensor: Tensor, dim: int | None = None) -> Tensor:
    if dim is not None and input_tensor.shape[dim] != 1:
        return input_tensor
    return input_tensor.rearranged(lambda values: values.squeeze(dim))


def unsqueeze(input_tensor: Tensor, dim: int) -> Tensor:
    return input_tensor.rearranged(lambda values: np.expand_dims(values, dim))


def full(
    shape: Sequence[int],
    fill_value: float,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    values = np.full(tuple(shape), fill_value, np.float64)
    return Tensor(values, dtype or DataType.BFLOAT16, device, layout, memory_config)


def zeros(shape: Sequence[int], *arguments: Any, **keywords: Any) -> Tensor:
    return full(shape, 0, *arguments, **keywords)


def ones(shape: Sequence[int], *arguments: Any, **keywords: Any) -> Tensor:
    return full(shape, 1, *arguments, **keywords)


def full_like(tensor: Tensor, fill_value: float, dtype: DataType | None = None, **_: Any) -> Tensor:
    return tensor.holding(full(tensor.shape, fill_value, dtype or tensor.dtype).node)


def zeros_like(tensor: Tensor, dtype: DataType | None = None, **_: Any) -> Tensor:
    return full_like(tensor, 0, dtype)


def ones_like(tensor: Tensor, dtype: DataType | None = None, **_: Any) -> Tensor:
    return full_like(tensor, 1, dtype)


empty, empty_like = zeros, zeros_like
