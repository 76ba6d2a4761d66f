"""The process in which `diff` tries the ops of one installation. It writes a line of JSON after each."""

from __future__ import annotations

import base64
import contextlib
import os
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import ttnn

from . import card, native
from .diff_inputs import operand_words
from .native import Document
from .settings import Checks

# ttnn's modules of element-wise ops, by the number of tensors that they take.
_FAMILIES = {"unary": 1, "binary": 2, "ternary": 3}

# For an op that needs numbers too: the first list that it accepts.
_SCALARS: tuple[tuple[float, ...], ...] = ((), (0.5,), (2,), (0.25, 0.75))


def elementwise_ops() -> dict[str, int]:
    """Those that work in place are the same kernels again."""
    found = {}
    for family, operands in _FAMILIES.items():
        for name in dir(getattr(ttnn._ttnn.operations, family)):
            if name[0].islower() and not name.endswith("_") and callable(getattr(ttnn, name, None)):
                found[name] = operands
    return found


def _operand(dtype: str, number: int) -> Any:
    words = np.array(operand_words(dtype, number), np.uint32).reshape(256, 256)
    if dtype == "bfloat16":
        return torch.from_numpy((words >> 16).astype(np.uint16).view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(words.view(dtype))


def _call(op: Any, tensors: list[Any], counts: list[int]) -> tuple[Any, int, tuple[float, ...]]:
    """An op such as clamp refuses only at run time to go without its numbers."""
    refusals = []
    for count in counts:
        for scalars in _SCALARS:
            try:
                with contextlib.suppress(TypeError):
                    return op(*tensors[:count], *scalars), count, scalars
            except RuntimeError as error:
                refusals.append(error)
    raise refusals[0] if refusals else TypeError("it takes arguments that diff cannot guess")


def _accuracy(op: Any, operands: list[Any], scalars: tuple[float, ...], result: Any, device: Any) -> Document:
    """Over the normal operands, as in a sweep. Nothing, if ttnn has no golden that takes these arguments."""
    exact = [each.double() if each.is_floating_point() else each.clone() for each in operands]
    ordinary = torch.stack([each.double().abs().ge(2.0**-126) & each.isfinite() for each in operands]).all(0)
    for keywords in ({}, {"device": device}):
        with contextlib.suppress(Exception):
            golden = ttnn.get_golden_function(op)(*exact, *scalars, **keywords)
            dtype = str(result.dtype).removeprefix("torch.")
            found = native.judge(golden[ordinary], result[ordinary], dtype, Checks())
            return {key: found[key] for key in ("max_ulp", "nonfinite_mismatches")}
    return {}


def _activity(device: Any) -> card.Activity:
    """An op returns before its kernels have run."""
    ttnn.synchronize_device(device)
    return card.activity()


def _measured(name: str, operands: list[Any], tensors: list[Any], device: Any) -> Document:
    op = getattr(ttnn, name, None)
    if op is None:
        return {"error": f"ttnn has no op '{name}'"}
    known = elementwise_ops().get(name)
    _activity(device)
    output, count, scalars = _call(op, tensors, [known] if known else list(_FAMILIES.values()))
    activity = _activity(device)
    activity.raise_errors(name)
    result = ttnn.to_torch(output)
    if result.shape != operands[0].shape:
        return {"error": "it is not element-wise"}
    if result.dtype == torch.bfloat16:
        words = result.view(torch.int16).to(torch.int32) << 16
    else:
        words = result.float() if result.is_floating_point() else result.to(torch.int32)
    return {
        "words": base64.b64encode(zlib.compress(words.contiguous().numpy().tobytes())).decode(),
        "output_dtype": "float32" if result.is_floating_point() else "int32",
        "operands": count,
        "scalars": scalars,
        "cycles": activity.cycles,
        **_accuracy(op, operands[:count], scalars, result, device),
    }


@contextlib.contextmanager
def opened() -> Iterator[Any]:
    device = ttnn.open_device(device_id=0)
    card.silence()
    yield device
    ttnn.close_device(device)


def results(device: Any, dtype: str, ops: list[str]) -> Iterator[Document]:
    operands = [_operand(dtype, number) for number in range(max(_FAMILIES.values()))]
    for name in ops:
        tensors = [ttnn.from_torch(each, layout=ttnn.TILE_LAYOUT, device=device) for each in operands]
        try:
            yield _measured(name, operands, tensors, device)
        except Exception as error:
            lines = [line for line in str(error).partition("backtrace")[0].splitlines() if line and line != "info:"]
            yield {"error": " ".join(lines).replace(os.sep.join(ttnn.__path__), "ttnn")[:300] or type(error).__name__}
