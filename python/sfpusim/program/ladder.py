"""The ladder across ops. On rung k the first k calls give what the device gave, and all later ones are exact."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import torch

from . import inside, native
from .calls import Call, Tensor, Value
from .chain import Chain
from .inside import Stage
from .loss import Loss, relative_error, same
from .replay import ReplayError
from .rungs import Rung, form, with_stages_shared

# Each rung costs one pass over the rest of the program. A fixed number of them keeps the time linear.
_MOST_PASSES = 48
_LEAST_DIVIDED = 0.01
_LEAST_OPENED = 0.05
_MOST_OPENED = 3
_NOISE = 1e-12  # Of doubles.

_BLOCK_DIGITS = {"bfloat8_b": 7, "bfloat4_b": 3}


def _rounded_alone(values: Tensor, digits: int) -> Tensor:
    fraction, exponent = torch.frexp(values.double())
    return torch.where(values.isfinite(), torch.ldexp((fraction * 2**digits).round(), exponent - digits), values)


def _operands_like(call: Call, output: Tensor) -> list[Tensor]:
    found = (value.data for value in call.operands if value.data is not None)
    return [each for each in found if each.shape == output.shape and each.is_floating_point()]


def _sorted_by_value(call: Call, before: list[Tensor], stage: Stage) -> list[Stage]:
    """Any stage can flush a value or lose a NaN. Those elements come first, under their own kinds."""
    steps = []
    sorts = []
    for old, new in zip(before, stage.outputs, strict=True):
        rows = [old, new, *_operands_like(call, old)]
        sorts.append(native.sorted_changes(torch.stack([row.double().reshape(old.shape) for row in rows])))
    for kind in ("special-value", "range"):
        if kind != stage.kind and any(picks[kind].any() for picks in sorts):
            before = [
                torch.where(picks[kind], new.double(), old.double()) if old.is_floating_point() else old
                for picks, old, new in zip(sorts, before, stage.outputs, strict=True)
            ]
            steps.append(Stage(kind, stage.kernel_source, before))
    return [*steps, stage]


def _all_same(first: list[Tensor], second: list[Tensor]) -> bool:
    return all(same(a, b).all() for a, b in zip(first, second, strict=True))


def _kind_of(call: Call) -> str:
    return "input-rounding" if call.is_upload or call.index is None else "op"


class Ladder:
    def __init__(self, chain: Chain, loss: Loss, exact: Tensor) -> None:
        (self._result,) = chain.wanted
        self._chain = chain
        self._loss = loss
        self.notes: list[str] = []
        # Only these are rungs, so a call that changes nothing moves no boundary and no share.
        self._steps = [(place, call) for place, call in enumerate(chain.calls) if not self._is_exact(call)]
        self._inexact = {call for _, call in self._steps}
        self.total = loss(self._result.data)
        self.start = loss(exact) if self._steps else self.total
        self._losses = {0: self.start, len(self._steps): self.total}

    def _is_exact(self, call: Call) -> bool:
        pairs = zip(self._chain.meanings.outputs(call, {}), call.outputs, strict=True)
        return all(
            (
                same(exact, value.data) | ((exact.double() - value.data.double()).abs() < _NOISE * exact.double().abs())
            ).all()
            for exact, value in pairs
        )

    def _loss_from(self, place: int, given: dict[Value, Tensor]) -> float:
        return self._loss(self._chain.evaluate(place, given, self._inexact)[self._result])

    def _spans(self) -> list[tuple[int, int, float]]:
        ends = sorted(self._losses)
        return [(a, b, self._losses[b] - self._losses[a]) for a, b in zip(ends, ends[1:], strict=False)]

    def _divide(self) -> None:
        """Halves the run of calls that moves the loss most, again and again."""
        least = 0 if len(self._steps) <= _MOST_PASSES else _LEAST_DIVIDED * self.total
        for _ in range(_MOST_PASSES):
            runs = [(abs(gain), first, last) for first, last, gain in self._spans() if last - first > 1]
            if not runs or max(runs)[0] < least:
                return
            _, first, last = max(runs)
            middle = (first + last) // 2
            self._losses[middle] = self._loss_from(self._steps[middle][0], {})

    def _stages(self, call: Call, exact: list[Tensor], opened: bool) -> list[Stage]:
        device = [value.data for value in call.outputs]
        if call.is_upload and (digits := _BLOCK_DIGITS.get(call.outputs[0].dtype)):
            alone = [_rounded_alone(each, digits) for each in exact]
            return [Stage("input-rounding", None, alone), Stage("shared-exponent", None, device)]
        found = []
        try:
            found = inside.stages(call, exact) if opened else []
        except ReplayError as error:
            self.notes.append(f"No stage is named inside {call.name} ({call.site}): {error}.")
        if found and _all_same(found[-1].outputs, device):
            return found
        if found:
            self.notes.append(f"A replay of {call.name} ({call.site}) missed the device's bits, so no stage is named.")
        return [Stage(_kind_of(call), None, device)]

    def _inside(self, step: int, opened: bool) -> list[Rung]:
        """The rungs that divide one call's."""
        place, call = self._steps[step]
        device = [value.data for value in call.outputs]
        exact = self._chain.meanings.outputs(call, {})
        before, loss = exact, self._losses[step]
        rungs = []
        for stage in self._stages(call, exact, opened):
            for kind, source, after, reason in _sorted_by_value(call, before, stage):
                if _all_same(before, after):
                    continue
                given = {
                    value: each if value.data.is_floating_point() else each.to(value.data.dtype)
                    for value, each in zip(call.outputs, after, strict=True)
                }
                now = self._losses[step + 1] if _all_same(after, device) else self._loss_from(place + 1, given)
                kept = (before, after, exact) if opened or abs(now - loss) >= _LEAST_DIVIDED * self.total else ()
                rungs.append(Rung(kind, [call], now - loss, source, reason, *kept))
                before, loss = after, now
        return rungs

    def _worth_opening(self) -> list[int]:
        """The worst step of each form that matters, and then the other steps that matter by themselves."""
        forms: dict[Any, list[tuple[float, int]]] = defaultdict(list)
        for first, last, gain in self._spans():
            call = self._steps[first][1]
            if last - first == 1 and call.index is not None and not call.is_upload:
                forms[form(call)].append((abs(gain), first))
        together = [(sum(gain for gain, _ in steps), max(steps)[1]) for steps in forms.values()]
        alone = [each for steps in forms.values() for each in steps]
        ranked = [*sorted(together, reverse=True), *sorted(alone, reverse=True)]
        return list(dict.fromkeys(step for gain, step in ranked if gain >= _LEAST_OPENED * self.total))[:_MOST_OPENED]

    def climb(self) -> list[Rung]:
        """Their gains add up to `total` less `start`."""
        self._divide()
        opened = self._worth_opening()
        rungs = []
        for first, last, gain in self._spans():
            calls = [call for _, call in self._steps[first:last]]
            if len(calls) == 1 and (first in opened or abs(gain) >= _LEAST_DIVIDED * self.total):
                rungs += self._inside(first, first in opened)
            else:
                rungs.append(Rung(_kind_of(calls[0]) if len(calls) == 1 else "op", calls, gain))
        return with_stages_shared(rungs, [self._steps[step][1] for step in opened])


def own_error(rung: Rung) -> float:
    """The relative error that the rung makes in its call's outputs."""
    return max(relative_error(old, new) for old, new in zip(rung.before, rung.after, strict=True))
