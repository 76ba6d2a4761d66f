"""The level inside an op: which stage of the hardware lost what the op lost."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator
from typing import NamedTuple

import torch

from . import card
from .calls import Call, Tensor, leaves, mapped
from .goldens import golden
from .loss import relative_error, same
from .replay import Replay, ReplayError, can_replay, replay

_NOISE = 1e-11  # Of sums of doubles, beside the largest element.
_GROSS = 0.25  # An element that leaving the range has spoilt is off by at least this much of itself.
_NO_STAGE = (
    "The op differs from its golden even with every stage that the replay follows turned off. It may convert an "
    "operand or make a constant on the host, or compute on a RISC-V core."
)
_WIDE_DST = "The SFPU kernel's result is off before it is rounded."
_NARROW_DST = (
    "The SFPU kernel's result is off. In a 16-bit Dst, that includes the rounding of what it loads and stores."
)
_EXCURSIONS = (  # In the card's order.
    "A value overflows in the SFPU at that line, and these elements depend on it.",
    "A value is flushed to zero in the SFPU at that line, and these elements depend on it.",
    "At that line the SFPU makes an exponent of an integer that does not fit, and these elements depend on it.",
)
_WRAP = 2


class Stage(NamedTuple):
    kind: str  # As in docs/explain.md.
    kernel_source: str | None  # "file:line"
    outputs: list[Tensor]  # Those of the op, in float64, with this stage and all earlier ones turned on.
    reason: str = ""  # What the hardware did, if there is more to say than its kind does.


def _differ(first: list[Tensor], second: list[Tensor]) -> bool:
    return any(
        not (same(a, b) | ((a - b).abs() <= _NOISE * a.nan_to_num(0, 0, 0).abs().max())).all()
        for a, b in zip(first, second, strict=True)
    )


def _distance(first: list[Tensor], second: list[Tensor]) -> float:
    return sum(relative_error(a, b) for a, b in zip(first, second, strict=True))


def _nearest_bfloat16(number: float) -> float:
    return float(torch.tensor(number, dtype=torch.float32).bfloat16())


def _cut_to_bfloat16(number: float) -> float:
    return float((torch.tensor(number, dtype=torch.float32).view(torch.int32) & -0x10000).view(torch.float32))


def _rounded_counts(call: Call, exact: list[Tensor], first: list[Tensor]) -> Iterator[Stage]:
    """An op that makes one element of n may multiply by a bfloat16 of 1 / n. Only a perfect match shows that."""
    sizes = {value.data.numel() for value in call.operands if value.data is not None}
    for count in (size // exact[0].numel() for size in sizes if size > exact[0].numel() > 0):
        for factor in (_nearest_bfloat16(1 / count), _cut_to_bfloat16(1 / count)):
            outputs = [each * count * factor for each in exact]
            if not _differ(first, outputs):
                reason = f"The op makes a bfloat16 of the factor 1 / {count}: {1 / count:.9g} becomes {factor:.9g}."
                yield Stage("input-rounding", None, outputs, reason)


def _rounded_scalars(call: Call, exact: list[Tensor], first: list[Tensor]) -> Iterator[Stage]:
    """An op converts its scalars on the host. That is a stage if the golden of the converted ones is much nearer."""
    found = []
    for convert in (_nearest_bfloat16, _cut_to_bfloat16):
        args, kwargs = mapped((call.args, call.kwargs), float, convert)
        scalars = zip(*(leaves(each, float) for each in ((call.args, call.kwargs), (args, kwargs))), strict=True)
        changes = [f"{old:.9g} becomes {new:.9g}" for old, new in scalars if old != new and old == old]
        if changes and (outputs := golden(dataclasses.replace(call, args=args, kwargs=kwargs), {})):
            reason = f"The op makes a bfloat16 of its scalar: {' and '.join(changes)}."
            found.append(Stage("input-rounding", None, [each.double() for each in outputs], reason))
    found += _rounded_counts(call, exact, first)
    best = min(found, key=lambda stage: _distance(first, stage.outputs), default=None)
    if best and _distance(first, best.outputs) < 0.8 * _distance(first, exact):
        yield best


def _in_the_sfpu(found: Replay, exact: list[Tensor]) -> Iterator[Stage]:
    """From the golden to the first rung, on which only the SFPU's code is not exact."""
    first, sfpu = found.rung(0), found.findings["rungs"][0]
    for dtype in (torch.bfloat16, torch.float32):
        if all(same(each, each.to(dtype)).all() for each in first):
            exact = [each.to(dtype).double() for each in exact]
            yield Stage("dst-rounding", sfpu["source"] or None, exact)
            break
    sources = found.findings["excursions"]
    for kind, reason in enumerate(_EXCURSIONS):
        spoilt = (~((new - old).abs() < _GROSS * old.abs()) for new, old in zip(first, exact, strict=True))
        picks = [a & b for a, b in zip(found.excursion(kind), spoilt, strict=True)]
        if kind != _WRAP and any((a & b).any() for a, b in zip(picks, found.excursion(_WRAP), strict=True)):
            reason += f" Before that, an integer that does not fit is made an exponent at {sources[_WRAP]}."
        exact = [torch.where(*each) for each in zip(picks, first, exact, strict=True)]
        yield Stage("range", sources[kind] or None, exact, reason)
    reason = _NARROW_DST if found.findings["narrow_vector_dst"] else _WIDE_DST
    if len(files := [os.path.basename(each) for each in found.findings["vector_code"]]) > 1:
        reason += f" The share covers all the SFPU code that ran, which is in {', '.join(files)}."
    yield Stage(sfpu["kind"], sfpu["source"] or None, first, reason)


def stages(call: Call, exact: list[Tensor]) -> list[Stage]:
    """The steps from the op's golden, `exact`, to the device's outputs. With none, the cause names the op alone.

    The ladder asks for those of the few ops that matter, and believes them only if the last has the device's bits.
    """
    if not can_replay(call):
        if card.library() and not all(value.data.is_floating_point() for value in call.outputs):
            raise ReplayError("it gives integers")
        return []
    found = replay(call)
    exact, first, rungs = [each.double() for each in exact], found.rung(0), found.findings["rungs"]
    if _differ([torch.where(*each) for each in zip(found.untraced, first, exact, strict=True)], exact):
        raise ReplayError("its output could not be traced back to a packer")
    steps = list(_rounded_scalars(call, exact, first))
    if rungs[0]["acted"]:
        steps += _in_the_sfpu(found, steps[-1].outputs if steps else exact)
    else:
        steps.append(Stage("op", None, first, _NO_STAGE))
    steps += [Stage(rung["kind"], rung["source"] or None, found.rung(n)) for n, rung in enumerate(rungs) if n > 0]
    kept: list[Stage] = []
    for step in steps:
        if _differ(kept[-1].outputs if kept else exact, step.outputs):
            kept.append(step)
    return [*kept[:-1], kept[-1]._replace(outputs=steps[-1].outputs)] if kept else []
