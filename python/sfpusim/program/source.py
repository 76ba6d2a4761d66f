"""Where in the user's source a call is, and that line with other arguments."""

from __future__ import annotations

import ast
import functools
import linecache
import os
import sys
import sysconfig
from dataclasses import dataclass
from types import FrameType

from .native import PACKAGE

_OWN = (f"{PACKAGE}/", f"{(PACKAGE / 'program').resolve().parent}/")
_PYTHONS = (f"{sysconfig.get_path('stdlib')}/", "<frozen")


@dataclass(frozen=True)
class Site:
    """Equal for the calls that one place makes in a loop."""

    frames: tuple[tuple[str, int, int], ...]  # The user's, innermost first: file, line and instruction.
    line: int  # In the program, or 0.
    place: tuple[str, int]  # The file and line that a reader would call the op's own, perhaps in an imported file.
    program: str
    caller: str | None  # The place that called the function in which `place` is.

    @property
    def source(self) -> str:
        return _named(*self.place, "")

    @property
    def written(self) -> str:
        """Where the call itself stands, which may be in a helper that `place` calls."""
        if not self.frames or self.frames[0][:2] == self.place:
            return str(self)
        return f"{_named(*self.frames[0][:2], self.program)}, when called from {self}"

    def __str__(self) -> str:
        return _named(*self.place, self.program)


def _named(file: str, line: int, program: str) -> str:
    return f"line {line}" if file == program else f"{os.path.basename(file)}:{line}"


@functools.cache
def _parsed(file: str) -> ast.Module:
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


@functools.cache
def _wrapper_lines(file: str) -> frozenset[int]:
    """Those of functions of one statement, such as `up` for `from_torch`. Their callers' lines say more."""
    functions = (node for node in ast.walk(_parsed(file)) if isinstance(node, ast.FunctionDef))
    bodies = (node.body[1:] if ast.get_docstring(node) else node.body for node in functions)
    returns = [body[0] for body in bodies if len(body) == 1 and isinstance(body[0], ast.Return)]
    short = [node for node in returns if sum(isinstance(each, ast.Call) for each in ast.walk(node)) <= 2]
    return frozenset(line for node in short for line in range(node.lineno, (node.end_lineno or 0) + 1))


def last_assertion(file: str, before: int) -> int:
    """The last line of the last `assert` statement that ends before this line, or 0."""
    ends = (node.end_lineno or 0 for node in ast.walk(_parsed(file)) if isinstance(node, ast.Assert))
    return max((end for end in ends if end < before), default=0)


def is_own_file(file: str) -> bool:
    return file.startswith(_OWN)


def is_users_file(file: str) -> bool:
    is_installed = "-packages/" in file or file.endswith("/bin/pytest")
    return not (file.startswith(_OWN + _PYTHONS) or is_installed or "/ttnn/ttnn/" in file)


def current_site(program: str) -> Site:
    frames, telling = [], []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file, line = frame.f_code.co_filename, frame.f_lineno or 0
        if file == program or is_users_file(file):
            frames.append((file, line, frame.f_lasti))
            if frame.f_code.co_name != "<lambda>" and line not in _wrapper_lines(file):
                telling.append((file, line))
        frame = frame.f_back
    places = telling + [(file, line) for file, line, _ in frames] + [(program, 0)]
    caller = _named(*telling[1], program) if telling[1:] else None
    return Site(tuple(frames), next(line for file, line in places if file == program), places[0], program, caller)


def rewritten(site: Site, op: str, arguments: dict[str | int, str]) -> str:
    """The statement that calls `op`, with these arguments. If the call is not written there, only its form."""
    file, line = site.place
    spanning = [
        node
        for node in ast.walk(_parsed(file))
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return))
        and node.lineno <= line <= (node.end_lineno or 0)
    ]
    statement = ast.parse(ast.unparse(spanning[0]) if len(spanning) == 1 else "")
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call) and ast.unparse(node.func) == op]
    if len(calls) != 1 or any(isinstance(key, int) and key >= len(calls[0].args) for key in arguments):
        texts = (text if isinstance(key, int) else f"{key}={text}" for key, text in arguments.items())
        return f"{op}(..., {', '.join(texts)})"
    for key, text in arguments.items():
        value = ast.parse(text, mode="eval").body
        if isinstance(key, int):
            calls[0].args[key] = value
        else:
            calls[0].keywords = [each for each in calls[0].keywords if each.arg != key] + [ast.keyword(key, value)]
    return ast.unparse(statement)
