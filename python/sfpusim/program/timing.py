"""What `cycles` makes of a program: each op's cycles and what bounds it, and a timeline for Perfetto."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .native import Document

STAGES = ("reading", "unpack", "matrix", "sfpu", "pack", "writing")

Spans = list[list[Any]]  # A core's x and y, a track, a stage, and the first and last cycle.


def gathered(document: Document) -> tuple[Document, list[Spans]]:
    """The worker's document with the program's totals, and apart from it each op's spans."""
    ops = document["ops"]
    spans = [op.pop("spans", []) for op in ops]
    clock = max(op.pop("clock_ghz", 0) for op in ops)
    for op in ops:
        # The card has nothing to say until the program has opened it.
        op.update({"cycles": 0, "launches": 0, "stages": dict.fromkeys(STAGES, 0)} if op["cycles"] is None else {})
    stages = {stage: sum(op["stages"][stage] for op in ops) for stage in STAGES}
    cycles = sum(op["cycles"] for op in ops)
    totals = {
        "cycles": cycles,
        "clock_ghz": clock,
        "device_seconds": cycles / clock / 1e9,
        "stages": stages,
        "bound": max(STAGES, key=stages.__getitem__) if cycles else None,
    }
    return document | totals, spans


def _row(op: Document, total: int) -> list[str]:
    shares = [f"{op['stages'][stage] / op['cycles']:.0%}" for stage in STAGES]
    return [str(op["line"]), op["op"], f"{op['cycles']:,}", f"{op['cycles'] / total:.0%}", op["bound"], *shares]


def text(document: Document) -> str:
    total = document["cycles"]
    lines = [f"{document['op']} on {document['board']}, ttnn {document['ttnn']}: {total:,} cycles"]
    if total:
        lines[0] += f", bound by {document['bound']}"
        micro = document["device_seconds"] * 1e6
        lines += [f"{micro:,.2f} us at {document['clock_ghz']:g} GHz, without dispatch or transfers to the host", ""]
        rows = [["line", "op", "cycles", "share", "bound by", *STAGES]]
        rows += [_row(op, total) for op in document["ops"] if op["cycles"]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = (f"{cell:{'<' if i in (1, 4) else '>'}{widths[i]}}" for i, cell in enumerate(row))
            lines.append("  ".join(cells))
    if idle := list(dict.fromkeys(op["op"] for op in document["ops"] if not op["cycles"])):
        lines += ["", f"Calls that ran no kernel are left out: {', '.join(idle)}."]
    for note in filter(None, [*document["notes"], document["problem"]]):
        lines += ["", note]
    return "\n".join(lines)


def _events(document: Document, spans: list[Spans]) -> Iterator[Document]:
    processes: dict[str, int] = {}
    threads: dict[tuple[str, str], int] = {}

    def nanoseconds(cycle: int) -> int:
        """Perfetto keeps whole ones, and spans that it had rounded itself could overlap."""
        return round(cycle / float(document["clock_ghz"]))

    now = 0
    for op, own in zip(document["ops"], spans, strict=True):
        # A global track, which Perfetto puts above the cores.
        whole = {"name": f"{op['op']}, line {op['line']}", "cat": "ops", "id2": {"global": "0x1"}, "pid": 0, "tid": 0}
        if op["cycles"]:
            yield {"ph": "b", **whole, "ts": nanoseconds(now) / 1000, "args": {"cycles": op["cycles"]}}
            yield {"ph": "e", **whole, "ts": nanoseconds(now + op["cycles"]) / 1000}
        for x, y, track, stage, start, end in own:
            process = f"core ({x},{y})"
            place = {
                "pid": processes.setdefault(process, len(processes) + 1),
                "tid": threads.setdefault((process, track), len(threads) + 1),
            }
            first, last = nanoseconds(now + start), nanoseconds(now + end)
            if last > first:
                times = {"ts": first / 1000, "dur": (last - first) / 1000}
                yield {"ph": "X", "name": stage, **place, **times, "args": {"cycles": end - start}}
        now += op["cycles"]
    for name, pid in processes.items():
        yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}
    for (process, name), tid in threads.items():
        yield {"ph": "M", "name": "thread_name", "pid": processes[process], "tid": tid, "args": {"name": name}}


def timeline(document: Document, spans: list[Spans]) -> Document:
    """In the Trace Event Format. `spans` has each op's, as the card gave them."""
    return {"displayTimeUnit": "ns", "traceEvents": list(_events(document, spans))}
