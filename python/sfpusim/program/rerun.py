"""Running a recorded op again, from saved tensors and perhaps with other arguments."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
import ttnn

from . import hooks
from .calls import Call, Device, Tensor, Value, leaves, mapped, snapshot
from .card import Activity
from .recorder import settle


@dataclass(frozen=True)
class Edit:
    """A change to one call."""

    arguments: dict[str | int, Any] = field(default_factory=dict)  # By keyword or by position.
    outputs: list[Value] = field(default_factory=list)  # If any, these take the place of the op's own.

    def applied(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        keywords = {key: value for key, value in self.arguments.items() if isinstance(key, str)}
        return tuple(self.arguments.get(place, each) for place, each in enumerate(args)), kwargs | keywords

    def result(self, result: Any) -> Any:
        outputs = iter(self.outputs)
        return mapped(result, ttnn.Tensor, lambda _: restored(next(outputs))) if self.outputs else result


@dataclass
class Rerun:
    outputs: list[Value]
    activity: Activity


def restored(value: Value) -> Any:
    """The tensor again, with zeros for its padding."""
    if value.spec is None:
        return value.data.clone()
    return ttnn.from_torch(value.data, spec=value.spec, device=hooks.device() if value.on_device else None)


def holding(value: Value, data: Tensor) -> Value:
    """A tensor like `value`, with these elements as nearly as its dtype allows."""
    return dataclasses.replace(value, data=data.to(value.data.dtype), digest="", producer=None)


def live_arguments(call: Call, instead: Mapping[Value, Value] | None = None) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Its arguments, with the tensors back on the device."""
    tensors = {each: restored((instead or {}).get(each, each)) for each in leaves((call.args, call.kwargs), Value)}
    args, kwargs = mapped(
        (call.args, call.kwargs), (Value, Device), lambda each: tensors[each] if each in tensors else hooks.device()
    )
    return args, kwargs


def rerun(call: Call, instead: Mapping[Value, Value] | None = None, edit: Edit | None = None) -> Rerun:
    """Call it unobserved, inside `hooks.closing_new_devices`. It raises whatever ttnn or the card does."""
    edit = edit or Edit()
    if call.index is None:
        args, kwargs = mapped(
            (call.args, call.kwargs), Value, lambda each: (instead or {}).get(each, each).data.clone()
        )
        return Rerun([Value(each) for each in leaves(call.function(*args, **kwargs), torch.Tensor)], Activity())
    args, kwargs = edit.applied(*live_arguments(call, instead))
    settle()
    result = call.function(*args, **kwargs)
    activity = settle()
    activity.raise_errors(call.name)
    return Rerun([snapshot(each) for each in leaves(edit.result(result), ttnn.Tensor)], activity)


def repeats(call: Call) -> bool:
    """Whether its saved operands give the same bits again."""
    try:
        return [each.digest for each in rerun(call).outputs] == [each.digest for each in call.outputs]
    except Exception:
        return False
