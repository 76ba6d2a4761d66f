"""`watch`, apart from the code behind it, which imports the real ttnn and PyTorch."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from sfpusim.errors import UnsupportedError

if TYPE_CHECKING:
    from sfpusim.program.watch import Program


def watch() -> AbstractContextManager[Program]:
    """Records the ops of the real ttnn that run inside the `with`, for `program.explain(result, reference)`."""
    try:
        from sfpusim.program.watch import watching
    except ImportError as error:
        raise UnsupportedError(f"watch() needs the real ttnn and PyTorch: {error}") from error
    return watching(sys._getframe(1).f_code.co_filename)
