"""Running a program's file as `python FILE` would, perhaps several times in one process."""

from __future__ import annotations

import contextlib
import os
import random
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np
import torch

from .source import is_own_file, is_users_file
from .verdict import Ending


def random_state() -> Callable[[], None]:
    """Returns the function that puts it back, so that a program with no seed draws the same numbers again."""
    states = random.getstate(), np.random.get_state(), torch.get_rng_state()

    def restore() -> None:
        random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])

    return restore


def ending_of(error: BaseException, program: str, is_check: bool = False) -> Ending:
    lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == program]
    if isinstance(error, SystemExit) and (error.code is None or isinstance(error.code, int)):
        return Ending((error.code or 0) & 0xFF)
    first_line = next(iter(str(error).strip().splitlines()), "")[:600]
    message = f"{type(error).__name__}: {first_line}".removesuffix(": ")
    is_check = is_check or isinstance(error, (AssertionError, SystemExit))
    return Ending(1, message, lines[-1] if lines else None, is_check)


def print_as_python_would(error: BaseException) -> None:
    sys.stdout.flush()
    if isinstance(error, SystemExit):
        if not (error.code is None or isinstance(error.code, int)):
            print(error.code, file=sys.stderr)
        return
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [each for each in report.stack if not is_own_file(each.filename)]
    print("".join(report.format()), end="", file=sys.stderr, flush=True)


class Script:
    def __init__(self, path: str, arguments: list[str]) -> None:
        self.path = os.path.abspath(path)
        self._argv = [path, *arguments]
        self._folder = os.getcwd()
        self._search_path = [os.path.dirname(os.path.realpath(path)), *sys.path]
        self._modules = set(sys.modules)
        self._restore_random = random_state()

    def run(self) -> None:
        """Its own modules are imported afresh each time, since they may hold tensors of a device that is closed."""
        for name in set(sys.modules) - self._modules:
            with contextlib.suppress(TypeError):
                file = vars(sys.modules[name]).get("__file__") or ""
                if file.endswith(".py") and os.path.isabs(file) and is_users_file(file):
                    del sys.modules[name]
        os.chdir(self._folder)
        sys.argv, sys.path = list(self._argv), list(self._search_path)
        self._restore_random()
        own, main = sys.modules["__main__"], ModuleType("__main__")
        main.__file__ = self.path
        sys.modules["__main__"] = main
        try:
            exec(compile(Path(self.path).read_bytes(), self.path, "exec", dont_inherit=True), vars(main))
        finally:
            sys.modules["__main__"] = own
