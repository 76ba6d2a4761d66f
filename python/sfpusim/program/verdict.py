"""The document of `run`: what ran, and whether it passes."""

from __future__ import annotations

import os
from dataclasses import dataclass

import ttnn

from . import card
from .calls import Call
from .environment import compiler_version, ttnn_version
from .hidden import hidden_faults
from .native import Document
from .recorder import Recorder, op_entry
from .results import Result, leading


@dataclass(frozen=True)
class Ending:
    """How the program's own code ended."""

    status: int = 0
    message: str | None = None  # "AssertionError: ..."
    line: int | None = None
    is_check: bool = True  # False for an exception that no gain in accuracy would prevent.


def total_cycles(cycles: list[float | None]) -> float | None:
    return None if all(each is None for each in cycles) else sum(each or 0 for each in cycles)


def _problem(recorder: Recorder, ending: Ending, used_device: bool) -> str | None:
    if ending.status:
        where = f" at line {ending.line}" if ending.line else ""
        when = "" if recorder.host.readings else ", before it read anything back"
        return f"The program {'stopped' if ending.message else f'exited with {ending.status}'}{where}{when}" + (
            f": {ending.message}" if ending.message else "."
        )
    if recorder.host.readings:
        return None
    if not used_device:
        return "The program never opened a device, so nothing was checked."
    return "The program read no tensor back with ttnn.to_torch, so nothing was checked."


def _named(calls: list[Call]) -> str:
    names = list(dict.fromkeys(f"{call.name} ({call.site})" for call in calls))
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def _unjudged_notes(results: list[Result]) -> list[str]:
    notes = []
    if replayed := [call for result in results for call in result.replayed]:
        notes.append(
            f"There is no usable golden for {_named(replayed)}, so a replay of its own instructions stands in, with no "
            "stage making errors. Its roundings and fidelity are judged. An error in its formula or its SFPU code "
            "shows only against a reference of the program's."
        )
    if others := [call for result in results for call in result.unjudged if call not in result.replayed]:
        notes.append(
            f"There is no usable golden for {_named(others)}, so the device stands in for it. An error of its own "
            "shows only against a reference of the program's. Earlier errors are followed through it if it can be "
            "run again to the same bits."
        )
    return notes


def _stray_notes(recorder: Recorder) -> list[str]:
    note = "more cycles are in no op and not in the total: something else, such as a tensor's method, ran kernels."
    return [f"{recorder.stray_cycles:,.0f} {note}"] if recorder.stray_cycles else []


def run_document(recorder: Recorder, results: list[Result], ending: Ending, used_device: bool = True) -> Document:
    ops = [op_entry(call) for call in recorder.ops]
    entries = [result.entry() for result in results]
    document = {"op": os.path.basename(recorder.program), **card.describe(), "ttnn": ttnn_version()}
    document["compiler"] = compiler_version()
    document["arch"] = document["arch"] or (ttnn.get_arch_name().partition("_")[0] if used_device else None)
    document["board"] = card.board() or document["arch"]
    notes = _stray_notes(recorder)
    if results:
        result = leading(results, recorder.program, (ending.line or 0) if ending.status and ending.is_check else None)
        document |= result.entry() | {"result": results.index(result), "elements": result.value.data.numel()}
        notes += hidden_faults(result.golden, result.value.data, result.dtype)
    notes += _unjudged_notes(results)
    if recorder.traced:
        notes.append(f"{recorder.traced:,} ops went into a trace. They are not recorded, and their results not judged.")
    return document | {
        "passed": not ending.status and not recorder.errors and all(entry["passed"] for entry in entries),
        "judged": bool(entries) and not recorder.traced and all(entry["judged"] for entry in entries),
        "exit_status": ending.status,
        "problem": _problem(recorder, ending, used_device),
        "errors": recorder.errors,
        "cycles": total_cycles([op["cycles"] for op in ops]),
        "ops": ops,
        "results": entries,
        "diagnostics": recorder.diagnostics(),
        "notes": notes,
    }


def cycles_document(recorder: Recorder, ending: Ending) -> Document:
    """Nothing is judged. Each op has all that the card said of its timing."""
    ops = [op_entry(call) | call.activity.timing for call in recorder.ops]
    return {
        "op": os.path.basename(recorder.program),
        **card.describe(),
        "board": card.board(),
        "ttnn": ttnn_version(),
        "exit_status": ending.status,
        "problem": _problem(recorder, ending, True) if ending.status else None,
        "ops": ops,
        "notes": _stray_notes(recorder),
    }
