"""A stand-in says nothing of a card, so a test that rests on one is skipped."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

# Those that the running test has used. The pytest plugin reads and clears it.
used: set[str] = set()


def reason(ops: Iterable[str]) -> str:
    return (
        f"not judged: sfpusim has no kernel for {', '.join(sorted(ops))}, and a stand-in says nothing of a card. "
        "pytest --sfpusim-card runs ttnn's own"
    )


def skip_under_pytest(ops: Iterable[str]) -> None:
    __tracebackhide__ = True
    names = set(ops)
    if names and "pytest" in sys.modules and "PYTEST_CURRENT_TEST" in os.environ:
        sys.modules["pytest"].skip(reason(names))
