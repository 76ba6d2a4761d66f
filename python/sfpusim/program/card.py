"""What the card says beyond the results: errors, diagnostics and cycles."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import CardError
from .environment import chip_of
from .native import Document

_loaded: dict[str, ctypes.CDLL] = {}


@dataclass
class Activity:
    """What happened on the card between two reports."""

    errors: list[str] = field(default_factory=list)
    diagnostics: list[Document] = field(default_factory=list)
    cycles: float | None = None
    bound: str | None = None
    timing: Document = field(default_factory=dict)  # `stages`, `launches`, `clock_ghz` and `spans`, with the cycles.

    def raise_errors(self, during: str) -> None:
        __tracebackhide__ = True
        if self.errors:
            raise CardError(f"{during}: {'; '.join(dict.fromkeys(self.errors))}")


def library() -> ctypes.CDLL | None:
    """The very copy that ttnn has loaded. None before that, and on another simulator or a real card."""
    path = os.environ.get("TT_METAL_SIMULATOR", "")
    if path and path not in _loaded:
        try:
            _loaded[path] = ctypes.CDLL(path, os.RTLD_NOLOAD)
        except OSError:
            return None
    found = _loaded.get(path)
    return found if hasattr(found, "sfpusim_card_report") else None


def silence() -> None:
    """From now on the card's messages come only through `activity`."""
    if card := library():
        card.sfpusim_card_quiet()


def activity() -> Activity:
    """Since the last call. Wait for the device first."""
    card = library()
    if card is None:
        return Activity()
    card.sfpusim_card_report.restype = ctypes.c_char_p
    report = json.loads(card.sfpusim_card_report().decode(errors="replace"))
    return Activity(
        report["errors"], report["diagnostics"], report["cycles"], report["bound"], report.get("timing", {})
    )


def board() -> str | None:
    with contextlib.suppress(OSError, KeyError):
        return Path(os.environ["TT_METAL_SIMULATOR"]).with_name("board").read_text().strip()
    return None


def describe() -> Document:
    """`device`, `standing`, and `arch` if a descriptor tells it."""
    path = os.environ.get("TT_METAL_SIMULATOR")
    if not path:
        return {"arch": None, "device": "hardware", "standing": "a real card"}
    chip = chip_of(Path(path))
    if library() is None and not Path(path).name.startswith("libsfpusim_card"):
        return {"arch": chip, "device": "simulator", "standing": f"as far as {Path(path).name} can be trusted"}
    return {
        "arch": chip,
        "device": "card",
        "standing": "simulated; docs/fidelity.md says what that was checked against",
    }
