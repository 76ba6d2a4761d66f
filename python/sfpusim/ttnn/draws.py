"""The random ops. Each runs at once, and its result starts a new history."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sfpusim import _arrays
from sfpusim._case import make_job
from sfpusim.ttnn import _graph
from sfpusim.ttnn.device import Device, GetDefaultDevice
from sfpusim.ttnn.tensor import Tensor
from sfpusim.ttnn.types import DataType, Layout, MemoryConfig


def _drawn(op: str, like: Tensor, inputs: list[Any], **options: Any) -> Tensor:
    options |= {"dtype": like.dtype, "shape": like.shape} | like.device().options()
    values = _arrays.to_numpy(make_job(op, inputs, options).simulate())
    return like.holding(_graph.Node(values.shape, like.dtype, values))


def rand(
    shape: Sequence[int],
    device: Device | None = None,
    dtype: DataType = DataType.BFLOAT16,
    layout: Layout = Layout.TILE,
    memory_config: MemoryConfig | None = None,
    low: float = 0.0,
    high: float = 1.0,
    seed: int = 0,
) -> Tensor:
    like = Tensor(np.empty(tuple(shape), np.float32), dtype, device or GetDefaultDevice(), layout, memory_config)
    return _drawn("rand", like, [], low=low, high=high, seed=seed)


def uniform(input: Tensor, from_: float = 0.0, to: float = 1.0, seed: int = 0, **keywords: Any) -> Tensor:
    """Fills `input`."""
    input.become(_drawn("uniform", input, [], low=keywords.get("from", from_), high=to, seed=seed))
    return input


def bernoulli(input: Tensor, seed: int = 0, *, dtype: DataType | None = None, **_: Any) -> Tensor:
    result = _drawn("bernoulli", input, [input.values()], seed=seed)
    return result.holding(_graph.Node(result.node.shape, dtype or DataType.FLOAT32, result.node.values))


def dropout(input_tensor: Tensor, *, probability: float, scale: float, seed: int, **_: Any) -> Tensor:
    return _drawn("dropout", input_tensor, [input_tensor.values()], p=probability, scale=scale, seed=seed)
