"""From rungs to causes, and each in words."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from .calls import Call
from .hidden import position, scale_of, scale_text
from .ladder import own_error
from .loss import Loss, same
from .native import Document, gather
from .rungs import Rung

_CANCELLING = -0.1
_MAGNIFYING = 4

_ON_THE_HOST = "PyTorch rounds this step's result to {dtype}, on the host."
_REASONS = {
    "input-rounding": "The values are rounded to {dtype} as they are uploaded.",
    "shared-exponent": "In {dtype} 16 values share one exponent, so those beside a larger one lose their bits.",
    "unpack-narrowing": "An operand is cut on its way through SrcA or SrcB.",
    "fidelity": "The multiplier leaves out the phases that take the operands' low bits.",
    "fpu-rounding": "The matrix unit aligns the terms that it adds to the largest, and rounds them and their sum.",
    "accumulation": "A running sum is rounded at every step.",
    "erratum": "Wormhole's matrix unit normalises a sum of minus one unit wrongly.",
    "dst-rounding": "The result is rounded as it is stored to Dst.",
    "pack-rounding": "The packer rounds the result.",
    "range": "Values overflow, or are flushed to zero.",
    "special-value": "NaNs or infinities come out as something else.",
}


@dataclass
class Cause:
    rungs: list[Rung]  # The leading one first.

    @property
    def gain(self) -> float:
        return sum(rung.gain for rung in self.rungs)

    @property
    def leader(self) -> Rung:
        """A stage that was only assumed has no example to show."""
        alike = (rung for rung in self.rungs if _likeness(rung) == _likeness(self.rungs[0]))
        return min(alike, key=lambda rung: rung.is_assumed)

    @property
    def call(self) -> Call | None:
        return self.leader.calls[0] if len(self.leader.calls) == 1 else None


def _likeness(rung: Rung) -> Any:
    """One line's calls in a loop are one cause. Which of a stage's instructions rounds most varies with the values."""
    if len(rung.calls) != 1:
        return rung
    source = rung.kernel_source if rung.kind == "range" else (rung.kernel_source or "").partition(" (in ")[0]
    return rung.kind, source, rung.calls[0].name, rung.calls[0].site


def gathered(rungs: list[Rung], total: float) -> list[Cause]:
    """Largest first, each with a share from 0 to 1."""
    numbers: dict[Any, int] = {}
    shares = [(rung.gain / total, numbers.setdefault(_likeness(rung), len(numbers))) for rung in rungs]
    return [Cause([rungs[place] for place in places]) for places in gather(shares)]


def site_text(rung: Rung) -> str:
    if not rung.calls:
        return "the reference"
    first, last = rung.calls[0], rung.calls[-1]
    if first is last:
        return f"{first.name}, {first.site}"
    return f"{len(rung.calls)} ops together, from {first.name} ({first.site}) to {last.name} ({last.site})"


def _example(rung: Rung) -> str:
    outputs = zip(rung.before, rung.after, rung.exact, strict=True)
    old, new, ideal = max(outputs, key=lambda each: int((~same(*each[:2])).sum()))
    worst = int(Loss(old, new).of_each(new).argmax())
    values = [float(each.flatten()[worst]) for each in (ideal, old, new)]
    digits = next((n for n in range(4, 17) if f"{values[1]:.{n}g}" != f"{values[2]:.{n}g}"), 17)
    exact, before, after = (f"{value:.{digits}g}" for value in values)
    count = int((~same(old, new)).sum())
    part = "all" if count == old.numel() else f"{count:,} of the"
    text = f"It changes {part} {old.numel():,} elements of the output" if old.numel() > 1 else "It changes the output"
    if old.isfinite().all() and new.isfinite().all():
        text += f", by a relative error of {own_error(rung):.3g}"
    if (scale := scale_of(old, new)) is not None:
        text += f", and leaves them {scale_text(scale)}"
    earlier = "" if before == exact else f", which earlier stages made {before},"
    return f"{text}. At {position(worst, tuple(old.shape))} the exact {exact}{earlier} becomes {after}."


def _message(rung: Rung, loss: Loss) -> str:
    dtype = next((value.dtype for call in rung.calls for value in call.outputs), "")
    on_host = rung.kind == "input-rounding" and not rung.calls[0].is_upload
    sentences = [rung.reason or (_ON_THE_HOST if on_host else _REASONS.get(rung.kind, "")).format(dtype=dtype)]
    if rung.before:
        sentences.append(_example(rung))
        own = own_error(rung)
        if not loss.each_alone and rung.gain > (_MAGNIFYING * own) ** 2 > 0:
            sentences.append(f"Later ops magnify that error {math.sqrt(rung.gain) / own:,.0f} times.")
    if len(rung.calls) == 1 and (caller := rung.calls[0].site.caller):
        sentences.append(f"It is reached from {caller}.")
    return " ".join(filter(None, sentences)) or "It adds too little to be looked into further."


def rung_entry(rung: Rung, loss: Loss, total: float) -> Document:
    call = rung.calls[0] if len(rung.calls) == 1 else None
    return {
        "kind": rung.kind,
        "op": call and call.name,
        "line": call and call.site.line,
        "index": call and call.index,
        "kernel_source": rung.kernel_source,
        "site": site_text(rung),
        "share": rung.gain / total,
        "message": _message(rung, loss),
    }


def _taker_text(rung: Rung, leader: Rung) -> str:
    return f"{rung.kind} in the same op" if rung.calls == leader.calls and rung.kind != "op" else site_text(rung)


def cause_entry(cause: Cause, places: dict[Rung, int], entries: list[Document], total: float) -> Document:
    """`entries` are those of all rungs, and `places` says where each rung's is."""
    leader = cause.leader
    entry: Document = entries[places[leader]] | {"share": min(cause.gain / total, 1)}
    alike = [rung for rung in cause.rungs if _likeness(rung) == _likeness(leader)]
    if len(alike) > 1:
        entry["message"] += (
            f" The share covers {len(alike)} calls from this line; the worst is op {entry['index']}, "
            f"with {leader.gain / sum(max(rung.gain, 0) for rung in alike):.0%} of it."
        )
    if assumed := sum(rung.is_assumed for rung in alike):
        entry["message"] += f" In {assumed} of them, which were not replayed, the stage is assumed to be the same."
    if takers := [rung for rung in cause.rungs if rung.gain <= _CANCELLING * total and rung not in alike]:
        named = " and ".join(_taker_text(rung, leader) for rung in takers[:2])
        entry["message"] += f" Errors partly cancel here, so the share is net of what {named} takes back."
        if leader.kind == "formula" and any(rung.calls == leader.calls for rung in takers):
            entry["message"] += " The device is nearer the reference than ttnn's golden is, so the golden may be wrong."
    return entry | {"rungs": [places[rung] for rung in cause.rungs]}
