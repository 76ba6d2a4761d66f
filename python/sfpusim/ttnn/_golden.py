"""ttnn's golden functions: each op's exact meaning, but for the few places where ttnn expects something else."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfpusim import _arrays, _native
from sfpusim.ttnn import _graph
from sfpusim.ttnn.device import Device
from sfpusim.ttnn.types import DataType


def _exact(op: str, arguments: list[Any], keywords: dict[str, Any]) -> NDArray[Any]:
    def operand(value: Any) -> Any:
        return _graph.Node((), DataType.FLOAT32, value) if hasattr(value, "shape") else value

    params = {key: operand(value) for key, value in keywords.items() if key != "fast_and_approximate_mode"}
    call = _graph.Node((), DataType.FLOAT32, None, 0, op, tuple(map(operand, arguments)), params)
    names = _graph.operand_names(call.sources())
    arrays = [_arrays.to_native(node.values) for node in names]
    return _arrays.to_numpy(_native.exact(_graph.call_text(call, names), list(names.values()), arrays))


def _logit(device: Device, x: Any, eps: float | None = None) -> NDArray[Any]:
    """ttnn changed this golden along with its graph, so the dates are those of the library's versions."""
    if device.release is None or device.release >= "2026-09":
        return _exact("logit", [x, eps if eps is None else min(eps, 1 - eps)], {})
    exact = _exact("logit", [x, eps], {})
    if device.release < "2024-12":
        return exact
    return np.asarray(np.nan_to_num(exact, nan=device.sfpu_nan(), posinf=device.sfpu_inf(), neginf=-device.sfpu_inf()))


def golden(op: str, arguments: list[Any], keywords: dict[str, Any], device: Device) -> Any:
    values = _logit(device, *arguments, **keywords) if op == "logit" else _exact(op, arguments, keywords)
    like = next(value for value in arguments if hasattr(value, "shape"))
    if _arrays.is_torch(like):
        return _arrays.to_torch(values, bfloat16=False).to(like.dtype)
    with np.errstate(over="ignore"):
        return values.astype(like.dtype)
