"""`diff`, in this process's threads or spread over an executor."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sfpusim.program.diff import diff_document
from sfpusim.program.native import Document, plain, render
from sfpusim.results import Record


class Diff(Record):
    """The keys of the command's JSON. Printing gives its text."""

    def __init__(self, document: Document) -> None:
        super().__init__(plain(document))

    def __str__(self) -> str:
        return render(self._fields, "diff-text")

    def markdown(self) -> str:
        return render(self._fields, "diff-markdown")

    def junit(self) -> str:
        return render(self._fields, "diff-junit")


def diff(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    /,
    *ops: str,
    arch: str | Sequence[str] = ("wormhole", "blackhole"),
    dtype: str | Sequence[str] = "bfloat16",
    executor: Any = None,
) -> Diff:
    """Bits, ULP and cycles of element-wise ops, by default all, under two interpreters that have ttnn.

    `executor` is any concurrent.futures executor, or a Dask client. Its workers need sfpusim and both interpreters.
    """
    archs, dtypes = (value.split(",") if isinstance(value, str) else value for value in (arch, dtype))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return Diff(diff_document([os.fspath(old), os.fspath(new)], ops, archs, dtypes, executor or threads))
