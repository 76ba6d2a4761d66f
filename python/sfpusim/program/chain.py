"""The program in exact arithmetic, from any point on."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Mapping

from .calls import Call, Tensor, Value, upstream
from .goldens import golden
from .loss import relative_error
from .stand_ins import StandIns, copied_operand

# A step of PyTorch that misses its own result by more was changed behind the recording's back, through a view.
_HOST_TOLERANCE = 0.05


class Meanings:
    """Evaluates calls, and remembers those that have no golden. `round_inputs` makes every upload exact."""

    def __init__(self, round_inputs: bool = False) -> None:
        self.round_inputs = round_inputs
        self.unrounded = False  # Whether an input is what it was before the program's own cast of it.
        self.unjudged: set[Call] = set()
        self.stand_ins = StandIns()
        self._trusted = functools.cache(self._is_trusted)

    def _is_trusted(self, call: Call) -> bool:
        if call.index is not None or call.is_upload:
            return True
        exact = golden(call, {})
        return exact is not None and all(
            relative_error(each, value.data) <= _HOST_TOLERANCE for each, value in zip(exact, call.outputs, strict=True)
        )

    def outputs(self, call: Call, values: Mapping[Value, Tensor]) -> list[Tensor]:
        if self.round_inputs and call.is_upload and call.operands[0].producer is None:
            return [value.data for value in call.outputs]
        if self.unrounded and call.is_upload and call.operands[0].unrounded is not None:
            values = {call.operands[0]: call.operands[0].unrounded}
        exact = golden(call, values) if call not in self.unjudged and self._trusted(call) else None
        if exact is not None:
            return exact
        self.unjudged.add(call)
        if call.index is not None and (source := copied_operand(call)):
            return [values.get(source, source.data).reshape(call.outputs[0].data.shape)]
        return self.stand_ins.outputs(call, values)


class Chain:
    """The calls on which some values depend."""

    def __init__(self, wanted: Iterable[Value], meanings: Meanings) -> None:
        self.wanted = set(wanted)
        self.calls = upstream(self.wanted)
        self.meanings = meanings
        self._last_use = {value: call for call in self.calls for value in call.operands}

    def evaluate(
        self,
        start: int = 0,
        given: Mapping[Value, Tensor] | None = None,
        inexact: Collection[Call] | None = None,
        visit: Callable[[Call, list[Tensor]], None] | None = None,
    ) -> dict[Value, Tensor]:
        """The wanted values if the calls before `start` give what the device gave, or `given`, and the rest are exact.

        With `inexact`, any other call is known to give the device's outputs on the device's operands.
        """
        values = dict(given or {})
        for call in self.calls[start:]:
            if inexact is not None and call not in inexact and not any(each in values for each in call.operands):
                continue
            outputs = self.meanings.outputs(call, values)
            values.update(zip(call.outputs, outputs, strict=True))
            if visit:
                visit(call, outputs)
            for each in call.operands:
                if self._last_use[each] is call and each not in self.wanted:
                    values.pop(each, None)
        return {each: values.get(each, each.data) for each in self.wanted}

    def unjudged(self) -> list[Call]:
        return [call for call in self.calls if call in self.meanings.unjudged]
