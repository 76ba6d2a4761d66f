"""The level inside an op: which stage of the hardware lost what the op lost."""

from __future__ import annotations

from typing import NamedTuple

from .calls import Call, Tensor


class Stage(NamedTuple):
    kind: str  # As in docs/explain.md.
    kernel_source: str | None  # "file:line"
    outputs: list[Tensor]  # Those of the op, in float64, with this stage and all earlier ones turned on.
    reason: str = ""  # What the hardware did, if there is more to say than its kind does.


def stages(call: Call) -> list[Stage]:
    """The steps from the op's golden to the device's outputs, in order. With none, the cause names the op alone.

    The ladder asks for those of the few ops that matter, and believes them only if the last has the device's bits.
    `rerun.rerun(call)` runs the op again from its saved operands, and `card.library()` is the card.
    """
    return []
