"""Remedies. Each is run: the changed call and all that follow from it, and then the program's own check."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from . import hooks
from .calls import Call, Value, sha256, upstream
from .causes import Cause
from .changes import Change, Settings
from .goldens import golden
from .native import Document
from .progress import silenced, status
from .recorder import in_trace_capture, is_reader, settle
from .rerun import Edit, holding, rerun
from .results import Result
from .settings import Checks
from .verdict import total_cycles

Edits = dict[Call, Edit]

_LEAST_SHARE = 0.2
_MOST_CAUSES = 2
_MOST_PAIRS = 6
_ALONE = 0.8  # One of a line's calls that has this much of their loss is changed alone.
_NEARER = 0.9
_METRICS = ("relative_error", "pcc", "max_ulp", "nonfinite_mismatches")


def passes_with(edits: Edits, program: Callable[[], None]) -> bool:
    """Runs the user's own code again, in silence, with those calls changed."""
    by_index = {call.index: (call, edit) for call, edit in edits.items()}
    indices = itertools.count()

    def observe(operation: Any, perform: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if is_reader(operation) or in_trace_capture():
            return perform(*args, **kwargs)
        call, edit = by_index.get(next(indices), (None, Edit()))
        if call and call.function is not operation:
            raise RuntimeError("the program took another course")
        args, kwargs = edit.applied(args, kwargs)
        result = perform(*args, **kwargs)
        settle().raise_errors("with a remedy")
        return edit.result(result)

    try:
        with hooks.closing_new_devices(), hooks.observing(observe, alone=True):
            program()
    except SystemExit as ending:
        return not ending.code
    except KeyboardInterrupt:
        raise
    except BaseException:  # pytest's failures are no Exception.
        return False
    return True


class Trials:
    """`own_check` runs the program with edits. Without one, only sfpusim's checks decide."""

    def __init__(
        self,
        ops: list[Call],
        results: list[Result],
        result: Result,
        checks: Checks,
        own_check: Callable[[Edits], bool] | None,
        program_failed: bool,
    ) -> None:
        self._ops = ops
        self._results = results
        self._result = result
        self._checks = checks
        self._own_check = own_check
        self._program_failed = program_failed
        self._passed = not program_failed and all(each.verdict["passed"] for each in results)
        self._calls = upstream(each.value for each in results)
        self._settings = Settings()

    def _replay(self, edits: Edits) -> tuple[dict[Value, Value], float | None]:
        """The tensors that change, and the whole program's cycles."""
        instead: dict[Value, Value] = {}
        cycles = {call: call.activity.cycles for call in self._ops}
        for call in self._calls:
            if call not in edits and not any(value in instead for value in call.operands):
                continue
            run = rerun(call, instead, edits.get(call))
            cycles[call] = run.activity.cycles
            for old, new in zip(call.outputs, run.outputs, strict=True):
                if new.data.shape != old.data.shape:
                    raise ValueError("the change gives another shape")
                if old.spec is not None and new.spec is None:
                    new = holding(old, new.data)
                if new.dtype != old.dtype or sha256([new.data]) != sha256([old.data]):
                    instead[old] = new
        return instead, total_cycles(list(cycles.values()))

    def _try(self, change: str, edits: Edits) -> Document | None:
        """None if ttnn refuses it."""
        with status(f"trying {change}"), silenced():
            try:
                instead, cycles = self._replay(edits)
                verdicts = {
                    each: each.judge(instead[each.value].data, self._checks) if each.value in instead else each.verdict
                    for each in self._results
                }
            except Exception:
                return None
            own, new = self._result.verdict, verdicts[self._result]
            gained = new["relative_error"] < own["relative_error"] or new["pcc"] != own["pcc"] and new["passed"]
            nearer = new["relative_error"] < _NEARER * own["relative_error"]
            passed = all(each["passed"] for each in verdicts.values())
            if self._program_failed and self._own_check:
                passed = passed and gained and self._own_check(edits)
            elif self._own_check and passed and (nearer or not self._passed):
                passed = self._own_check(edits)
        return {
            "change": change,
            "passed": passed,
            "cycles": cycles,
            **{key: new[key] for key in _METRICS},
            "same_output": self._result.value not in instead,
            "helps": nearer or (passed and not self._passed),
        }

    def _try_changes(self, *changes: Change) -> Document | None:
        places = itertools.groupby(changes, key=lambda change: change.where)
        label = "; ".join(f"{where}: {' and '.join(each.text for each in group)}" for where, group in places)
        with silenced():
            edits, lines = self._settings.edits(changes), self._settings.lines(changes)
        found = self._try(label, edits)
        return found and found | {"paste": lines, "is_setting": True}

    def _proposals(self, cause: Cause) -> list[Change]:
        call = cause.call
        if call is None or call.index is None:
            return []
        siblings = [each for each in self._ops if each.site == call.site and each.function is call.function]
        where = str(call.site)
        if len(siblings) > 1 and cause.leader.gain >= _ALONE * cause.gain:
            where += f", call {siblings.index(call) + 1} of {len(siblings)}"
            siblings = []
        calls = [call, *(each for each in siblings if each is not call)]
        with silenced(), contextlib.suppress(RuntimeError):
            return list(self._settings.proposals(calls, where, cause.leader.kind == "formula"))
        return []

    def _bound(self, call: Call | None) -> Document | None:
        exact = golden(call, {}) if call and call.index is not None and not call.is_upload else None
        if call is None or exact is None:
            return None
        edit = Edit(outputs=[holding(value, data) for value, data in zip(call.outputs, exact, strict=True)])
        found = self._try(f"{call.site}: {call.name} correctly rounded (a bound)", {call: edit})
        return found and found | {"cycles": None, "paste": [], "is_setting": False}

    def remedies(self, causes: list[Cause], total: float) -> Iterator[Document]:
        """Single changes; if none passes, pairs of the best; if none of those does, the op made exact."""
        blamed = causes[:1] + [cause for cause in causes[1:_MOST_CAUSES] if cause.gain >= _LEAST_SHARE * total]
        changes = {(each.where, each.text): each for cause in blamed for each in self._proposals(cause)}
        tried = []
        for change in changes.values():
            if found := self._try_changes(change):
                tried.append((change, found))
                yield found
        if self._passed or any(found["passed"] for _, found in tried):
            return
        best: dict[tuple[str, str], Change] = {}
        for change, _ in sorted(tried, key=lambda pair: pair[1]["relative_error"]):
            best.setdefault((change.where, change.name), change)
        for pair in itertools.islice(itertools.combinations(best.values(), 2), _MOST_PAIRS):
            if found := self._try_changes(*pair):
                yield found
                if found["passed"]:
                    return
        if causes[0].leader.kind != "formula" and (found := self._bound(causes[0].call)):
            yield found


def remedy_keys(remedies: list[Document], passed: bool) -> Document:
    """Those that pass come first, cheapest first."""

    def rank(remedy: Document) -> tuple[Any, ...]:
        cost = (remedy["cycles"] or 0) if remedy["passed"] and not passed else 0
        return not remedy["passed"], not remedy["is_setting"], cost, remedy["relative_error"]

    ordered = sorted(remedies, key=rank)
    first = ordered[0] if ordered and not passed else None
    cheapest = first["change"] if first and first["passed"] and first["is_setting"] else None
    advice = None
    if first and cheapest:
        advice = f"The {'best' if first['cycles'] is None else 'cheapest'} that passes is {cheapest}."
    elif first:
        advice = f"No setting passes. This would: {first['change']}." if first["passed"] else "None of these passes."
    return {"remedies": ordered, "cheapest_remedy": cheapest, "advice": advice}
