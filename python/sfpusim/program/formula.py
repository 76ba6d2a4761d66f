"""The loss that is there before the device does anything: between the program's reference and its ops."""

from __future__ import annotations

import functools

import torch

from .calls import Call, Tensor
from .chain import Chain
from .host import HostLog, sample
from .loss import relative_error
from .results import Result
from .rungs import Rung

_LEAST_PLACED = 0.01


def _tolerance(dtype: torch.dtype) -> float:
    """How far PyTorch's own rounding can take a tensor of the reference."""
    return 2.0**-5 if dtype.itemsize <= 2 else 1e-4


def exact_from_the_sources(result: Result, chain: Chain) -> Tensor:
    """The exact result, from before the program's own casts of its inputs if the reference evidently starts there."""
    inputs = (value for call in chain.calls for value in call.operands)
    if result.reference is None or all(value.unrounded is None for value in inputs):
        return result.exact
    chain.meanings.unrounded = True
    exact = chain.evaluate()[result.value]
    if relative_error(result.reference, exact) < 0.5 * relative_error(result.reference, result.exact):
        return exact
    chain.meanings.unrounded = False
    return result.exact


def _first_departure(chain: Chain, host: HostLog, reference: Tensor) -> Call | None:
    """The first op whose exact value PyTorch never had, and which leads to none that it had."""

    @functools.cache
    def table(size: int) -> tuple[Tensor, Tensor]:
        found = host.samples[size]
        rows = torch.stack([each.double().nan_to_num(0, 0, 0) for each in found])
        return rows, torch.tensor([_tolerance(each.dtype) for each in found]) * rows.norm(dim=1)

    def is_known(values: Tensor) -> bool:
        if values.numel() not in host.samples:
            return False
        rows, limits = table(values.numel())
        return bool(((rows - sample(values).double().nan_to_num(0, 0, 0)).norm(dim=1) <= limits).any())

    if not is_known(reference):  # It was computed out of sight.
        return None
    cleared: set[Call | None] = set()
    chain.evaluate(visit=lambda call, outputs: cleared.add(call if any(map(is_known, outputs)) else None))
    for call in reversed(chain.calls):
        if call in cleared:
            cleared.update(value.producer for value in call.operands)
    return next((call for call in chain.calls if not (call in cleared or call.index is None or call.is_upload)), None)


def _cut_by_unseen_code(chain: Chain, host: HostLog, gain: float, gap: str) -> Rung | None:
    for call in chain.calls:
        if reading := next(filter(None, map(host.unseen_source, call.operands)), None):
            exact = Chain([reading.value], chain.meanings).evaluate()[reading.value]
            reason = (
                f"{gap} These values came from outside PyTorch after {reading.site} had read a tensor back, which was "
                f"already off by {relative_error(exact, reading.value.data):.3g}. Errors cannot be followed through "
                "that code, nor told from its formula: write it in PyTorch, or explain the program up to that line."
            )
            return Rung("op", [call], gain, reason=reason)
    return None


def formula_rung(result: Result, exact: Tensor, chain: Chain, host: HostLog, gain: float, total: float) -> Rung:
    gap = (
        f"In exact arithmetic the ops are off the reference by {relative_error(result.golden, exact):.3g}, relatively."
    )
    if abs(gain) >= _LEAST_PLACED * total and (cut := _cut_by_unseen_code(chain, host, gain, gap)):
        return cut
    call = _first_departure(chain, host, result.golden) if abs(gain) >= _LEAST_PLACED * total else None
    if call is None:
        rest = " The reference's own rounding counts here." if not result.unjudged else " Some op has no golden."
        return Rung("op" if result.unjudged else "formula", [], gain, reason=gap + rest)
    first = "This is the first op whose value matches nothing that the program's PyTorch code computed"
    if call in chain.meanings.unjudged:
        reason = f"It has no golden, so its formula and its arithmetic cannot be told apart. {first}."
        return Rung("op", [call], gain, reason=reason)
    return Rung("formula", [call], gain, reason=f"{gap} {first}: compare its arguments and defaults with PyTorch's.")
