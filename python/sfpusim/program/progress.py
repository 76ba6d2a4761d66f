"""One line on a terminal that says what is going on. It is gone whenever the program itself may print."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator

_terminal: int | None = None


def show_on_terminal() -> None:
    global _terminal
    _terminal = os.dup(2) if os.isatty(2) else None


@contextlib.contextmanager
def status(text: str) -> Iterator[None]:
    if _terminal is None:
        yield
        return
    # The cursor is saved and put back, so that a line which the program has begun is kept.
    sys.stdout.flush()
    os.write(_terminal, f"\0337[{text[:70]}]\0338".encode(errors="replace"))
    try:
        yield
    finally:
        os.write(_terminal, b"\033[K")


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Hides what Python and the libraries print, and gives them no input."""
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    saved = [os.dup(number) for number in range(3)]
    with open(os.devnull, "r+") as void, contextlib.redirect_stdout(void), contextlib.redirect_stderr(void):
        try:
            for number in range(3):
                os.dup2(void.fileno(), number)
            yield
        finally:
            for number, copy in enumerate(saved):
                os.dup2(copy, number)
                os.close(copy)
