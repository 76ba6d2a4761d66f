"""Recording and explaining from Python: `with sfpusim.watch() as program:`."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
import ttnn

from ..errors import UsageError
from ..results import Record, Report
from . import hooks
from .calls import Value
from .chain import Meanings
from .explain import Subject, explanations
from .host import Reading
from .native import Document, plain, render
from .recorder import Recorder, op_entry
from .remedies import Edits
from .results import Result, judged_results
from .settings import Checks
from .source import current_site
from .verdict import Ending, run_document


class ProgramExplanation(Report):
    """Its attributes are the keys of `sfpusim explain PROGRAM.py --json`, and printing gives the text."""

    def __init__(self, document: Document) -> None:
        Record.__init__(self, plain(document))

    def __repr__(self) -> str:
        return render(self._fields, "text").rstrip("\n")

    def html(self) -> str:
        return render(self._fields, "html")


def explained(subject: Subject, remedies: bool) -> ProgramExplanation:
    *_, document = explanations(subject, run_document(subject.recorder, subject.results, subject.ending), remedies)
    return ProgramExplanation(document)


def explained_failure(
    recorder: Recorder, ending: Ending, checks: Checks, own_check: Callable[[Edits], bool], remedies: bool
) -> ProgramExplanation:
    meanings = Meanings(checks.round_inputs)
    with hooks.unobserved(), hooks.closing_new_devices():
        results = judged_results(recorder.host.readings, recorder.host, checks, meanings)
        return explained(Subject(recorder, results, meanings, checks, ending, own_check), remedies)


class Program:
    """The ops that ran inside `watch`."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    @property
    def ops(self) -> list[Record]:
        """In order, each with `op`, `line`, `cycles` and `sha256`."""
        return [Record(op_entry(call)) for call in self._recorder.ops]

    def _reading(self, result: Any) -> Reading:
        recorder = self._recorder
        if result is None and recorder.host.readings:
            return recorder.host.readings[-1]
        value: Value | None = None
        if isinstance(result, ttnn.Tensor):
            value = recorder.last_value_of(result)
        elif isinstance(result, torch.Tensor):
            value = recorder.host.value_of(result) or recorder.value_like(result)
        if value is None or value.producer is None:
            raise UsageError("the result must be a tensor that the ops inside watch() made, or its to_torch")
        return Reading(value, current_site(recorder.program))

    def explain(
        self,
        result: Any = None,
        reference: Any = None,
        *,
        pcc: float | None = None,
        max_ulp: float | None = None,
        round_inputs: bool = False,
        remedies: bool = True,
    ) -> ProgramExplanation:
        """Why `result`, by default the last tensor read back, is not `reference`, by default the exact result."""
        checks, meanings = Checks(pcc, max_ulp, round_inputs), Meanings(round_inputs)
        with hooks.unobserved(), hooks.closing_new_devices():
            reading = self._reading(result)
            *_, judged = judged_results([reading], self._recorder.host, checks, meanings)
            if reference is not None:
                _hold_to(judged, torch.as_tensor(reference), checks)
            return explained(Subject(self._recorder, [judged], meanings, checks), remedies)


def _hold_to(result: Result, reference: Any, checks: Checks) -> None:
    shape = result.value.data.shape
    if reference.squeeze().shape != result.value.data.squeeze().shape:
        raise UsageError(f"the reference has shape {list(reference.shape)}, and the result {list(shape)}")
    result.reference = reference.detach().double().reshape(shape)
    result.verdict = result.judge(result.value.data, checks)


@contextlib.contextmanager
def watching(file: str) -> Iterator[Program]:
    with Recorder(file, quiet=False).recording() as recorder:
        yield Program(recorder)
