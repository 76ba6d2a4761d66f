"""The level inside an op: which stage of the hardware lost what the op lost.

The op runs again while the card replays its instructions in doubles. That gives each output on a series of rungs: with
no stage of the hardware making errors, then with one more at a time.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
import ttnn

from . import card, hooks
from .calls import Call, Tensor, leaves
from .loss import same
from .native import Document
from .recorder import settle
from .rerun import live_arguments

_MOST_ELEMENTS = 1 << 21  # Each takes some hundred bytes.
_NOISE = 1e-11  # Of sums of doubles, beside the largest element.
_NO_STAGE = "The op differs from its golden even with every stage that the replay follows turned off."
_NARROW_DST = (
    "The SFPU kernel's result is off. In a 16-bit Dst, that includes the rounding of what it loads and stores."
)


class Stage(NamedTuple):
    kind: str  # As in docs/explain.md.
    kernel_source: str | None  # "file:line"
    outputs: list[Tensor]  # Those of the op, in float64, with this stage and all earlier ones turned on.
    reason: str = ""  # What the hardware did, if there is more to say than its kind does.


class ReplayError(Exception):
    """Why the stages of an op cannot be told apart."""


@contextlib.contextmanager
def _replaying(library: ctypes.CDLL) -> Iterator[None]:
    library.sfpusim_card_replay(1)
    try:
        yield
    finally:
        library.sfpusim_card_replay(0)


def _cells(library: ctypes.CDLL, tensor: Any, width: int) -> Tensor:
    """For each element, its rungs and whether it overflowed. The card puts each cell's number in the signs that it
    gives to `to_torch`, a bit at a time, so that nothing here needs to know of tiles, padding or shards."""
    library.sfpusim_card_labelled.restype = ctypes.c_size_t

    def signs(bit: int) -> Tensor:
        library.sfpusim_card_label(bit)
        return ttnn.to_torch(tensor).signbit().long() << bit

    numbers = signs(0)
    count = library.sfpusim_card_labelled(None, ctypes.c_size_t(0))
    cells = torch.empty(count, width, dtype=torch.float64)
    library.sfpusim_card_labelled(ctypes.c_void_p(cells.data_ptr()), ctypes.c_size_t(count))
    # An element without a cell keeps its sign, and so comes to 0 or to more than `count`.
    for bit in range(1, (count + 1).bit_length()):
        numbers += signs(bit)
    if ((numbers == 0) | (numbers > count)).any():
        raise ReplayError("its output could not be traced back to a packer")
    return cells[numbers - 1]


def _replay(library: ctypes.CDLL, call: Call) -> tuple[Document, list[Tensor]]:
    library.sfpusim_card_replayed.restype = ctypes.c_char_p
    args, kwargs = live_arguments(call)
    settle()
    with _replaying(library):
        outputs = leaves(call.function(*args, **kwargs), ttnn.Tensor)
        settle().raise_errors(call.name)
        found = json.loads(library.sfpusim_card_replayed().decode(errors="replace"))
        if found["problem"]:
            raise ReplayError(found["problem"])
        return found, [_cells(library, each, len(found["rungs"]) + 1) for each in outputs]


def _differ(first: list[Tensor], second: list[Tensor]) -> bool:
    return any(
        not (same(a, b) | ((a - b).abs() <= _NOISE * a.nan_to_num(0, 0, 0).abs().max())).all()
        for a, b in zip(first, second, strict=True)
    )


def _before_any_stage(found: Document, exact: list[Tensor], cells: list[Tensor]) -> list[Stage]:
    """From the golden to the first rung, on which only the SFPU's code is not exact."""
    first = [each[..., 0] for each in cells]
    sfpu = found["rungs"][0]
    if not sfpu["acted"]:
        return [Stage("op", None, first, _NO_STAGE)]
    steps = []
    narrow = found["narrow_vector_dst"]
    if narrow and all(same(each, each.bfloat16()).all() for each in first):
        exact = [each.bfloat16().double() for each in exact]
        steps.append(Stage("dst-rounding", sfpu["source"] or None, exact))
    overflowed = [torch.where(each[..., -1] != 0, each[..., 0], old) for each, old in zip(cells, exact, strict=True)]
    reason = "A value overflows in the SFPU, and these elements depend on it."
    steps.append(Stage("range", found["overflow"] or None, overflowed, reason))
    return [*steps, Stage(sfpu["kind"], sfpu["source"] or None, first, _NARROW_DST if narrow else "")]


def stages(call: Call, exact: list[Tensor]) -> list[Stage]:
    """The steps from the op's golden, `exact`, to the device's outputs. With none, the cause names the op alone.

    The ladder asks for those of the few ops that matter, and believes them only if the last has the device's bits.
    """
    library = card.library()
    if library is None or not all(value.on_device and value.data.is_floating_point() for value in call.outputs):
        return []
    if "TT_METAL_SLOW_DISPATCH_MODE" not in os.environ:
        raise ReplayError("that needs slow dispatch")
    if sum(value.data.numel() for value in call.outputs) > _MOST_ELEMENTS:
        raise ReplayError("it is too large to replay")
    try:
        with hooks.unobserved(), hooks.closing_new_devices():
            found, cells = _replay(library, call)
        exact = [each.double().reshape(cell.shape[:-1]) for each, cell in zip(exact, cells, strict=True)]
    except ReplayError:
        raise
    except Exception as error:
        raise ReplayError("it could not be run again from its saved operands") from error
    steps = _before_any_stage(found, exact, cells) + [
        Stage(rung["kind"], rung["source"] or None, [each[..., place] for each in cells])
        for place, rung in enumerate(found["rungs"])
        if place > 0
    ]
    kept: list[Stage] = []
    for step in steps:
        if _differ(kept[-1].outputs if kept else exact, step.outputs):
            kept.append(step)
    return [*kept[:-1], kept[-1]._replace(outputs=steps[-1].outputs)] if kept else []
