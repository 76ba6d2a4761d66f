"""What the parts of bench/card_cycles.py share."""

import ctypes
import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import ttnn


class Figure(NamedTuple):
    name: str
    measured: float  # In cycles, as is the model's.
    model: float
    remark: str = ""


def cycles_of(device: Any, work: Callable[[], object]) -> dict[str, Any]:
    card = ctypes.CDLL(os.environ["TT_METAL_SIMULATOR"])
    card.sfpusim_card_report.restype = ctypes.c_char_p
    ttnn.synchronize_device(device)
    card.sfpusim_card_report()
    work()
    ttnn.synchronize_device(device)
    report = json.loads(card.sfpusim_card_report())
    if report["errors"] or not report["cycles"]:
        raise SystemExit(f"nothing was counted: {report['errors'] or 'the card needs slow dispatch'}")
    return report


def tensor(device: Any, shape: tuple[int, ...], dtype: str, memory: Any = ttnn.DRAM_MEMORY_CONFIG) -> Any:
    """Cycles do not depend on the values, so none are uploaded."""
    return ttnn.empty(shape, getattr(ttnn, dtype), ttnn.TILE_LAYOUT, device, memory)
