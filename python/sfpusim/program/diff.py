"""What changed in the element-wise ops between two installations of ttnn, each named by its interpreter."""

from __future__ import annotations

import array
import base64
import functools
import itertools
import json
import math
import os
import struct
import subprocess
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import Error, InputError, UsageError
from . import environment
from .diff_inputs import DTYPES, INPUTS, operand_words
from .native import PACKAGE, Document
from .settings import Target, board_named

# Starting ttnn takes about as long as compiling one op.
_OPS_IN_A_TASK = 12

_ORDER = ("bits", "lost", "cycles", "gained", "same", "skipped")


def _ask(python: str, request: Document) -> tuple[list[Document], str]:
    """The lines that `serve` wrote, and the end of what it printed."""
    with tempfile.TemporaryDirectory(prefix="sfpusim-") as scratch:
        answer = Path(scratch, "answer")
        answer.touch()
        command = [python, str(PACKAGE / "program/__main__.py"), "diff-worker", json.dumps(request), str(answer)]
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        except OSError as error:
            raise InputError(f"cannot start {python}: {error.strerror}") from error
        lines = [json.loads(line) for line in answer.read_text().splitlines()]
    ending = f"the process ended with status {done.returncode}: {done.stdout.decode(errors='replace').strip()[-300:]}"
    if not lines or "fatal" in lines[0]:
        raise InputError(lines[0]["fatal"] if lines else f"{python} could not run ttnn; {ending}")
    return lines, ending


def serve(request: Document, answer: str) -> int:
    """The other end of `_ask`, in the installation's own interpreter."""
    with open(answer, "w") as file:
        say = functools.partial(print, file=file, flush=True)
        try:
            environment.require_ttnn()
            variables = environment.applied(environment.variables(Target(request.get("arch"), cycles=True)))
        except Error as error:
            say(json.dumps({"fatal": str(error)}))
            return 0
        os.environ.clear()
        os.environ.update(variables)
        from . import diff_worker

        versions = {"ttnn": environment.ttnn_version(), "compiler": environment.compiler_version()}
        if not request:
            say(json.dumps(versions | {"ops": list(diff_worker.elementwise_ops())}))
            return 0
        with diff_worker.opened() as device:
            say(json.dumps(versions))
            for result in diff_worker.results(device, request["dtype"], request["ops"]):
                say(json.dumps(result))
    return 0


def catalog(python: str) -> Document:
    """A task: the versions, and the names of the element-wise `ops`."""
    return _ask(python, {})[0][0]


def measure(python: str, arch: str, dtype: str, ops: Sequence[str]) -> list[Document]:
    """A task: the versions, then a result for each op. One that ends the process costs only its own."""
    results: list[Document] = []
    while True:
        (versions, *found), ending = _ask(python, {"arch": arch, "dtype": dtype, "ops": list(ops[len(results) :])})
        results += found
        if len(results) < len(ops):
            results.append({"error": ending})
        if len(results) == len(ops):
            return [versions, *results]


def _number(word: int, dtype: str) -> str:
    (value,) = struct.unpack("<i" if "int" in dtype else "<f", struct.pack("<I", word))
    return str(value) if "int" in dtype else f"{value:.9g}"


def _changed_bits(old: Document, new: Document, dtype: str) -> Document:
    """The example is the one whose first operand is nearest to 1, as the easiest to try by hand."""
    before, after = (array.array("I", zlib.decompress(base64.b64decode(side["words"]))) for side in (old, new))
    places = [i for i, (a, b) in enumerate(zip(before, after, strict=True)) if a != b]
    if not places:
        return {"differing": 0, "example": None}
    operands = [operand_words(dtype, n) for n in range(new["operands"])]

    def remoteness(place: int) -> float:
        size = abs(float(_number(operands[0][place], dtype)))
        return abs(math.log(size)) if 0 < size < math.inf else math.inf

    at = min(places, key=remoteness)
    arguments = [_number(words[at], dtype) for words in operands] + [str(each) for each in new["scalars"]]
    values = {"old": _number(before[at], old["output_dtype"]), "new": _number(after[at], new["output_dtype"])}
    return {"differing": len(places), "example": {"operands": ", ".join(arguments), **values}}


def _row(op: str, arch: str, dtype: str, old: Document, new: Document) -> Document:
    row: Document = {"op": op, "arch": arch, "dtype": dtype, "differing": None, "example": None}
    if "error" in old or "error" in new:
        status = "gained" if "error" not in new else "lost" if "error" not in old else "skipped"
    else:
        row |= _changed_bits(old, new, dtype)
        status = "bits" if row["differing"] else "same" if old["cycles"] == new["cycles"] else "cycles"
    sides = {name: {k: v for k, v in side.items() if k != "words"} for name, side in (("old", old), ("new", new))}
    return row | {"status": status, "passed": status in ("same", "gained", "skipped"), **sides}


def _gathered(futures: list[Any]) -> list[Any]:
    try:
        return [future.result() for future in futures]
    except BaseException:
        for future in futures:
            future.cancel()
        raise


def diff_document(
    pythons: Sequence[str], ops: Sequence[str], archs: Sequence[str], dtypes: Sequence[str], executor: Any
) -> Document:
    """`pythons` is the old and the new. With no `ops`, all that either has."""
    boards = list(dict.fromkeys(board_named(arch) for arch in archs))
    kinds = list(dict.fromkeys(DTYPES.get(dtype.lower(), dtype) for dtype in dtypes))
    for dtype in set(kinds) - set(DTYPES.values()):
        raise UsageError(f"diff takes {', '.join(dict.fromkeys(DTYPES.values()))}, and not '{dtype}'")
    names = list(dict.fromkeys(op.removeprefix("ttnn.") for op in ops))
    if not names:
        names = sorted(
            {op for found in _gathered([executor.submit(catalog, p) for p in pythons]) for op in found["ops"]}
        )
    batches = [names[i : i + _OPS_IN_A_TASK] for i in range(0, len(names), _OPS_IN_A_TASK)]
    tasks = list(itertools.product(boards, kinds, batches))
    answers = _gathered([executor.submit(measure, python, *task) for task in tasks for python in pythons])
    rows = [
        _row(op, arch, dtype, *sides)
        for (arch, dtype, batch), old, new in zip(tasks, answers[::2], answers[1::2], strict=True)
        for op, *sides in zip(batch, old[1:], new[1:], strict=True)
    ]
    for op in names if ops else ():
        if all(row["status"] == "skipped" for row in rows if row["op"] == op):
            reason = next(row["new"]["error"] for row in rows if row["op"] == op)
            raise InputError(f"neither installation can run {op}: {reason}")
    # An op of one operand comes before those that may be built on it.
    rows.sort(key=lambda row: (_ORDER.index(row["status"]), row["new"].get("operands", 0), row["op"]))
    old, new = ({"python": p, **answer[0]} for p, answer in zip(pythons, answers[:2], strict=True))
    return {"passed": all(row["passed"] for row in rows), "old": old, "new": new, "inputs": INPUTS, "rows": rows}
