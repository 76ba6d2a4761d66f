"""`tt_lib`, which was ttnn's name until 2024, where its spelling differs from today's."""

from __future__ import annotations

from typing import Any

import numpy as np

from sfpusim import ttnn


def _tensor(data: Any, *arguments: Any, **keywords: Any) -> ttnn.Tensor:
    """From a PyTorch tensor and a dtype, or from a flat list, a shape, a dtype, a layout and perhaps a device."""
    if not isinstance(data, list):
        return ttnn.Tensor(data, *arguments, **keywords)
    shape, dtype, *places = arguments
    return ttnn.Tensor(np.reshape(data, tuple(shape)), dtype).to(*places)


def _nothing(*_: Any) -> None:
    """There are no buffers to free, and no queue to wait for."""


NAMES: dict[str, Any] = {
    "Tensor": _tensor,
    "DeallocateBuffers": _nothing,
    "Synchronize": _nothing,
    "ClearCommandQueueProgramCache": _nothing,
}
