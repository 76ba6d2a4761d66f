"""What an op with no golden is taken to mean."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping

import torch

from .calls import Call, Tensor, Value
from .loss import equal
from .progress import silenced
from .replay import ReplayError, can_replay, replay
from .rerun import holding, repeats, rerun

# Every rung of the ladder may replay these ops again, so together they get about a second. The unit is the time of one
# matrix instruction.
_BUDGET = 1 << 16
_COST_OF_A_REPLAY = 1 << 11
_ELEMENTS_PER_UNIT = 8


class StandIns:
    """The best that can be had: a replay with no stage making errors, or else the device itself.

    Both take the operands rounded to their dtypes, so that earlier errors are still seen.
    """

    def __init__(self) -> None:
        self.replayed: dict[Call, list[Tensor]] = {}  # On the device's own operands.
        self._budget = _BUDGET
        self._repeats = functools.cache(repeats)
        self._try_replay = functools.cache(self._first_replay)

    def _first_replay(self, call: Call) -> None:
        if not can_replay(call):
            return
        cost = _COST_OF_A_REPLAY + sum(value.data.numel() for value in call.outputs) // _ELEMENTS_PER_UNIT
        if cost > self._budget or not self._repeats(call):
            return
        self._budget -= cost
        with contextlib.suppress(ReplayError):
            found = replay(call)
            self._budget -= found.findings["matrix_instructions"]
            ends = zip(found.rung(-2), call.outputs, found.untraced, strict=True)
            if all(equal(last, value.data) and not untraced.all() for last, value, untraced in ends):
                self.replayed[call] = [each.clone() for each in found.rung(0)]

    def outputs(self, call: Call, values: Mapping[Value, Tensor]) -> list[Tensor]:
        own = [value.data for value in call.outputs]
        if call.index is None:
            return own
        instead = {each: holding(each, values[each]) for each in call.operands if values.get(each) is not None}
        is_new = any(not torch.equal(new.data, old.data) for old, new in instead.items())
        with silenced(), contextlib.suppress(RuntimeError, ReplayError):
            self._try_replay(call)
            if call in self.replayed:
                return replay(call, instead).rung(0) if is_new else self.replayed[call]
            if is_new and self._repeats(call):
                return [value.data for value in rerun(call, instead).outputs]
        return own


def copied_operand(call: Call) -> Value | None:
    """The operand whose very bits are the one output."""
    digests = [value.digest for value in call.outputs]
    return next((each for each in call.operands if each.digest and [each.digest] == digests), None)
