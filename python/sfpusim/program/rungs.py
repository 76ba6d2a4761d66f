"""A rung of the ladder, and how calls in a loop share the stages that were found in a few of them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from .calls import Call, Tensor, Value, mapped
from .changes import CONFIG_FIELDS

# Every call's changed elements are sorted into the last two by their values, so those need no replay.
_NOT_SHARED = ("op", "special-value", "range")
_ASSUMED = "The stage was found in another call from this line, with like arguments."


@dataclass(eq=False)
class Rung:
    kind: str  # "op" if nothing more is known.
    calls: list[Call]  # Several for a run of calls that was not worth dividing; none for the reference.
    gain: float  # In the loss.
    kernel_source: str | None = None
    reason: str = ""
    before: list[Tensor] = field(default_factory=list)  # The call's outputs, if the rung is a large one.
    after: list[Tensor] = field(default_factory=list)
    exact: list[Tensor] = field(default_factory=list)  # Before any of its stages.

    @property
    def is_assumed(self) -> bool:
        return self.reason == _ASSUMED


def _described(argument: Any) -> Any:
    if isinstance(argument, Value):
        return argument.dtype, getattr(argument.data, "shape", None)
    if hasattr(argument, "math_fidelity"):
        return [getattr(argument, name, None) for name in CONFIG_FIELDS]
    return float if isinstance(argument, float) else argument


def form(call: Call) -> tuple[Any, ...]:
    """Equal for calls from one place whose arguments differ only in their values."""
    arguments = [*call.args, *call.kwargs.values()]
    described = [_described(mapped(each, Value, _described)) for each in arguments]
    return call.name, call.site.place, *call.kwargs, repr(described)


def with_stages_shared(rungs: list[Rung], replayed: list[Call]) -> list[Rung]:
    """Divides the rungs of calls that were not replayed as the loss divides in those of the same form that were."""
    stages: dict[Any, dict[str, Rung]] = defaultdict(dict)
    for rung in rungs:
        if rung.calls[0] in replayed and rung.kind not in _NOT_SHARED and rung.gain > 0:
            empty = Rung(rung.kind, [], 0, rung.kernel_source, _ASSUMED)
            stages[form(rung.calls[0])].setdefault(rung.kind, empty).gain += rung.gain
    shared = []
    for rung in rungs:
        forms = {form(call) for call in rung.calls} if stages and rung.kind == "op" else set()
        if len(forms) != 1 or rung.calls[0] in replayed or not (found := stages.get(forms.pop())):
            shared.append(rung)
            continue
        part = rung.gain / len(rung.calls) / sum(stage.gain for stage in found.values())
        for call in rung.calls:
            shared += [replace(stage, calls=[call], gain=part * stage.gain) for stage in found.values()]
    return shared
