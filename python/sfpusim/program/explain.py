"""The document of `explain`: that of `run`, with causes and remedies."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch

from .causes import cause_entry, gathered, rung_entry
from .chain import Chain, Meanings
from .formula import exact_from_the_sources, formula_rung
from .hidden import ROUNDING, hidden_faults
from .ladder import Ladder
from .loss import Loss, same
from .native import Document
from .progress import status
from .recorder import Recorder
from .remedies import Edits, Trials, remedy_keys
from .results import Result
from .settings import Checks
from .verdict import Ending

_MAP_ROWS, _MAP_COLUMNS = 32, 64

# A result that passes is still worth a second run if one cause has most of an error of this many roundings.
_MANY_ROUNDINGS = 4


@dataclass(frozen=True)
class Subject:
    """A program that has been judged."""

    recorder: Recorder
    results: list[Result]
    meanings: Meanings
    checks: Checks
    ending: Ending = Ending()
    own_check: Callable[[Edits], bool] | None = None


def _error_map(result: Result) -> Document:
    golden, device = result.golden.double(), result.value.data.double()
    error = (device - golden).abs().masked_fill(same(device, golden), 0).nan_to_num(math.inf, math.inf)
    error = error.reshape(-1, error.shape[-1]) if error.numel() and error.dim() else error.new_zeros(1, 1)
    size = min(error.shape[0], _MAP_ROWS), min(error.shape[1], _MAP_COLUMNS)
    largest = torch.nn.functional.adaptive_max_pool2d(error[None], size)[0]
    return {"rows": error.shape[0], "columns": error.shape[1], "largest": largest.tolist()}


def _measure(result: Result) -> tuple[Loss, Document]:
    only_ulp = [check["name"] for check in result.verdict["checks"] if not check["passed"]] == ["max-ulp"]
    name, words = ("relative-error", "mean relative error") if only_ulp else ("squared-error", "squared error")
    keys = {"measure": name, "measure_reason": f"Shares are of the result's {words}."}
    return Loss(result.golden, result.value.data, only_ulp), keys


def _is_amiss(result: Result, leading_share: float) -> bool:
    large = result.verdict["relative_error"] > _MANY_ROUNDINGS * ROUNDING.get(result.dtype, 0)
    return bool(hidden_faults(result.golden, result.value.data, result.dtype)) or (large and leading_share > 0.5)


def explanations(subject: Subject, run: Document, remedies: bool = True) -> Iterator[Document]:
    """The document with the causes, and again with each further remedy. The last is the whole."""
    result = subject.results[run["result"]]
    loss, measure = _measure(result)
    chain = Chain([result.value], subject.meanings)
    with status("finding the causes"):
        exact = exact_from_the_sources(result, chain)
        ladder = Ladder(chain, loss, exact)
        total = ladder.total
        rungs = ladder.climb() if total else []
        if total and ladder.start:
            rungs.insert(0, formula_rung(result, exact, chain, subject.recorder.host, ladder.start, total))
    rungs = [rung for rung in rungs if rung.gain]
    causes = gathered(rungs, total)
    entries = [rung_entry(rung, loss, total) for rung in rungs]
    places = {rung: place for place, rung in enumerate(rungs)}
    ops = [op | {"share": 0.0} for op in run["ops"]]
    for rung in rungs:
        for call in rung.calls:
            if call.index is not None:
                ops[call.index]["share"] += rung.gain / total / len(rung.calls)
    document = run | measure | remedy_keys([], run["passed"])
    document |= {
        "loss": total,
        "ops": ops,
        "causes": [cause_entry(cause, places, entries, total) for cause in causes],
        "rungs": entries,
        "notes": run["notes"] + ladder.notes,
        "error_map": _error_map(result),
    }
    yield document

    if not (remedies and causes and subject.ending.is_check) or run["errors"]:
        return
    if run["passed"] and not _is_amiss(result, causes[0].gain / total):
        return
    failed = subject.ending.status != 0
    trials = Trials(subject.recorder.ops, subject.results, result, subject.checks, subject.own_check, failed)
    found = []
    for remedy in trials.remedies(causes, total):
        found.append(remedy)
        yield document | remedy_keys(found, run["passed"])
