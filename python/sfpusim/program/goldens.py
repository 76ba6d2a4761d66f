"""What a call means: ttnn's own golden function for it, in float64."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import torch
import ttnn

from .calls import Call, Device, Tensor, Value, leaves, mapped

FLOATS = [ttnn.bfloat4_b, ttnn.bfloat8_b, ttnn.bfloat16, ttnn.float32]  # Narrowest first.

_NARROW = (torch.float32, torch.bfloat16, torch.float16)
_NARROWING = (torch.Tensor.float, torch.Tensor.bfloat16, torch.Tensor.half)
_CHOOSING = frozenset({"sort", "argsort", "topk", "argmax", "argmin", "max", "min"})


def widened(tensor: Tensor) -> Tensor:
    """A copy, since some goldens write to their operands."""
    return tensor.to(torch.float64, copy=True) if tensor.is_floating_point() else tensor.clone()


def _with_ties_as(choice: Tensor, indices: Tensor, values: Tensor, dim: int | None) -> Tensor:
    """`choice` if it picks values equal to those that `indices` picks, and none twice. Otherwise `indices`."""
    if dim is None:
        values, dim = values.flatten(), 0
    shape = list(values.shape)
    shape[dim] = -1
    ours, theirs = indices.reshape(shape), choice.long().reshape(shape)
    if theirs.min() < 0 or theirs.max() >= values.shape[dim]:
        return indices
    right = (values.gather(dim, ours) == values.gather(dim, theirs)).all(dim, keepdim=True)
    right &= (theirs.sort(dim).values.diff(dim=dim) != 0).all(dim, keepdim=True)
    return torch.where(right, theirs, ours).reshape(indices.shape)


class _Exact(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Goldens cast to the op's dtype, which would hide its rounding. Among equal values, any choice is right."""

    def __init__(self, choices: list[Tensor]) -> None:
        super().__init__()
        self._choices = choices

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        if function in _NARROWING:
            return args[0].double()
        if name != "view":
            args, kwargs = mapped((args, kwargs), torch.dtype, lambda each: torch.float64 if each in _NARROW else each)
        result = function(*args, **(kwargs or {}))
        if name not in _CHOOSING or not self._choices:
            return result
        indices = result[1] if isinstance(result, tuple) else result
        choice = next((each for each in self._choices if each.numel() == indices.numel()), None)
        if choice is None or indices.dtype != torch.int64 or not (name.startswith("arg") or isinstance(result, tuple)):
            return result
        place = 2 if name == "topk" else 1
        dim = args[place] if len(args) > place else (kwargs or {}).get("dim", None if "argm" in name else -1)
        indices = _with_ties_as(choice, indices, args[0], dim)
        return type(result)((result[0], indices)) if isinstance(result, tuple) else indices


@contextlib.contextmanager
def _in_float64(choices: list[Tensor]) -> Iterator[None]:
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with warnings.catch_warnings(), _Exact(choices):
            warnings.simplefilter("ignore")
            yield
    finally:
        torch.set_default_dtype(default)


def _argument(argument: Any, values: Mapping[Value, Tensor]) -> Any:
    if isinstance(argument, Value):
        return widened(values.get(argument, argument.data))
    if isinstance(argument, ttnn.DataType):
        return ttnn.float32 if argument in FLOATS else argument
    return tuple(argument) if isinstance(argument, ttnn.Shape) else None


def _evaluate(call: Call, values: Mapping[Value, Tensor], prepared: bool) -> list[Tensor]:
    kinds = (Value, ttnn.DataType, ttnn.Shape, Device) + ((ttnn.TensorSpec,) if call.is_upload else ())
    args, kwargs = mapped((call.args, call.kwargs), kinds, lambda each: _argument(each, values))
    if prepared:
        args, kwargs = call.function.preprocess_golden_function_inputs(args, kwargs)
    function = call.function if call.index is None else call.function.golden_function
    with _in_float64([value.data for value in call.outputs if not value.data.is_floating_point()]):
        outputs = leaves(function(*args, **kwargs), torch.Tensor)[: len(call.outputs)]
    if any(getattr(getattr(each, "_ttnn_comparison_config", None), "method", "") == "skip" for each in outputs):
        raise ValueError("only its shape has a meaning")
    if any(each.is_complex() for each in outputs):
        raise ValueError("it is complex")
    return [each.detach().reshape(value.data.shape) for each, value in zip(outputs, call.outputs, strict=True)]


def golden(call: Call, values: Mapping[Value, Tensor]) -> list[Tensor] | None:
    """The exact outputs, with `values` in place of the device's operands. None if it has no meaning that can be used.

    That is so if there is no golden, if it cannot take these arguments, if its shapes differ, or if it draws numbers.
    """
    state = torch.get_rng_state()
    # ttnn's preparation renames keywords for some goldens, but makes others decline an approximate mode.
    for prepared in (False, True):
        with contextlib.suppress(Exception):
            outputs = _evaluate(call, values, prepared)
            if torch.equal(state, torch.get_rng_state()):
                return outputs
        torch.set_rng_state(state)
    return None
