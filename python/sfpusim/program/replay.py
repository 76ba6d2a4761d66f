"""Running an op again while the card replays its instructions in doubles.

That gives each output on a series of rungs: with no stage of the hardware making errors, then with one more at a time.
"""

from __future__ import annotations

import ctypes
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
import ttnn

from . import card, hooks
from .calls import Call, Tensor, Value, leaves
from .native import Document
from .recorder import settle
from .rerun import live_arguments

_MOST_ELEMENTS = 1 << 22  # Each takes some hundred bytes.


class ReplayError(Exception):
    """Why the stages of an op cannot be told apart."""


@dataclass
class Replay:
    findings: Document  # As `sfpusim_card_replayed` gives them.
    cells: list[Tensor]  # For each output. The last axis has an element's rungs, and then its excursions.
    untraced: list[Tensor]  # The elements that no packer wrote. They have the device's value on every rung.

    def rung(self, place: int) -> list[Tensor]:
        return [each[..., place] for each in self.cells]

    def excursion(self, kind: int) -> list[Tensor]:
        """The elements that depend on a value that the SFPU took out of range in that way."""
        return [each.long() >> kind & 1 != 0 for each in self.rung(-1)]


def _cells(library: ctypes.CDLL, tensor: Any, values: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The card puts each cell's number in the signs that it gives to `to_torch`, a bit at a time, so that nothing here
    needs to know of tiles, padding or shards."""
    library.sfpusim_card_labelled.restype = ctypes.c_size_t

    def signs(bit: int) -> Tensor:
        library.sfpusim_card_label(bit)
        return ttnn.to_torch(tensor).signbit().long() << bit

    numbers = signs(0)
    count = library.sfpusim_card_labelled(None, ctypes.c_size_t(0))
    table = torch.zeros(count + 1, width, dtype=torch.float64)
    library.sfpusim_card_labelled(ctypes.c_void_p(table[1:].data_ptr()), ctypes.c_size_t(count))
    # An element without a cell keeps its sign, and so comes to 0 or to more than `count`.
    for bit in range(1, (count + 1).bit_length()):
        numbers += signs(bit)
    cells = table[numbers.masked_fill(numbers > count, 0)]
    untraced = (numbers == 0) | (numbers > count)
    cells[..., :-1][untraced] = values.double()[untraced][:, None]
    return cells, untraced


def _run(library: ctypes.CDLL, call: Call, instead: Mapping[Value, Value]) -> Replay:
    library.sfpusim_card_replayed.restype = ctypes.c_char_p
    args, kwargs = live_arguments(call, instead)
    settle()
    library.sfpusim_card_replay(1)
    try:
        outputs = leaves(call.function(*args, **kwargs), ttnn.Tensor)
        settle().raise_errors(call.name)
        findings = json.loads(library.sfpusim_card_replayed().decode(errors="replace"))
        if findings["problem"]:
            raise ReplayError(findings["problem"])
        values = [ttnn.to_torch(each) for each in outputs]
        width = len(findings["rungs"]) + 1
        found = [_cells(library, each, data, width) for each, data in zip(outputs, values, strict=True)]
    finally:
        library.sfpusim_card_replay(0)
    if [untraced.shape for _, untraced in found] != [value.data.shape for value in call.outputs]:
        raise ReplayError("it gives other outputs when it is run again")
    return Replay(findings, [cells for cells, _ in found], [untraced for _, untraced in found])


def can_replay(call: Call) -> bool:
    """Whether it is an op on sfpusim's own card, with results that have rungs."""
    floats = [value.on_device and value.data is not None and value.data.is_floating_point() for value in call.outputs]
    return card.library() is not None and call.index is not None and not call.is_upload and bool(floats) and all(floats)


def replay(call: Call, instead: Mapping[Value, Value] | None = None) -> Replay:
    """`instead` are operands to use in place of the saved ones."""
    library = card.library()
    assert library
    if sum(value.data.numel() for value in call.outputs) > _MOST_ELEMENTS:
        raise ReplayError(f"it is too large to replay, with over {_MOST_ELEMENTS:,} elements")
    try:
        with hooks.unobserved(), hooks.closing_new_devices():
            return _run(library, call, instead or {})
    except ReplayError:
        raise
    except Exception as error:
        raise ReplayError("it could not be run again from its saved operands") from error
