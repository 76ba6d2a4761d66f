"""What the functions return. Each key of the command's JSON is an attribute, and printing gives the command's text."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from sfpusim import _arrays, _native, _stand_ins

_NON_FINITE = ("nan", "inf", "-inf")


def _wrap(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(value)
    if isinstance(value, list):
        return [_wrap(item) for item in value]
    return float(value) if value in _NON_FINITE else value


class Record:
    """A JSON object, whose keys are read as attributes or as items."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no '{key}'")
        return self[key]

    def __getitem__(self, key: str) -> Any:
        return _wrap(self._fields[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields == other._fields

    def __repr__(self) -> str:
        return repr(self._fields)

    def to_dict(self) -> dict[str, Any]:
        """The document that the command prints with --json."""
        return dict(json.loads(json.dumps(self._fields)))


class Report(Record):
    def __init__(self, native: _native.Report) -> None:
        super().__init__(_native.in_default_float_mode(json.loads, native.json))
        self._native = native

    def __repr__(self) -> str:
        return self._native.text.rstrip("\n")

    def html(self) -> str:
        """A self-contained page."""
        return self._native.render("html")

    def save_html(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html(), encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's style sheet away from the notebook's.
        page = html.escape(self.html())
        return f'<iframe sandbox title="sfpusim" style="width:100%;height:40em;border:0" srcdoc="{page}"></iframe>'


class _Checked(Report):
    passed: bool

    def __bool__(self) -> bool:
        """So that `assert sfpusim.run(...)` can fail. Under pytest, a result that is not judged skips the test."""
        if not self._fields.get("judged", True):
            _stand_ins.skip_under_pytest(entry.op for entry in self.versions if "stand-in" in entry.note)
        return self.passed


class Result(_Checked):
    """One run. The figures are None if there is no golden."""

    judged: bool
    pcc: float
    max_atol: float
    max_rtol: float
    max_ulp: float
    nonfinite_mismatches: int
    cycles_per_tile: float
    diagnostics: list[Record]

    @property
    def output(self) -> NDArray[Any]:
        """The device's result. Float dtypes are float32."""
        return _arrays.to_numpy(self._native.output)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


class Explanation(Result):
    causes: list[Record]
    remedies: list[Record]

    _repr_html_ = Report._repr_html_


class Comparison(Report):
    rows: list[Record]

    def markdown(self) -> str:
        return self._native.render("markdown")

    def csv(self) -> str:
        return self._native.render("csv")


class Sweep(Report):
    inputs: int
    max_ulp: float
    worst: list[Record]


class Verdict(_Checked):
    """The TOSA check."""


class RngReport(_Checked):
    samples: int
    out_of_range: int


class Replay(_Checked):
    def junit(self) -> str:
        return self._native.render("junit")


class Cycles(Report):
    """`breakdown` has each launch, and its `totals` each kernel's `by_line`, `by_kind` and `free_registers`."""


class Inspection(Report):
    """One element's way through every launch and instruction."""


class Fit(Report):
    """`source` is the edited kernel and `edit` the patch; `before` and `after` are sweeps."""
