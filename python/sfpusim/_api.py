"""The commands as functions. docs/python.md lists the options that they share."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sfpusim import _arrays, _native
from sfpusim._case import is_list, is_path, name_of, take_params
from sfpusim._subject import job_for, labelled_jobs, names_ops
from sfpusim.errors import UsageError
from sfpusim.results import Comparison, Cycles, Explanation, Inspection, Replay, Result, RngReport, Verdict

FilePath = str | os.PathLike[str]


def run(op: Any, /, *inputs: Any, **options: Any) -> Result:
    """Simulates an op and checks its result.

    `op` is a built-in name, an expression, a file, a function of ttnn tensors, or a result of `sfpusim.ttnn`. An input
    is an array, a tensor, a file or a generator such as "uniform:0:1". The options are the command's (`arch`,
    `release`, `dtype`, `golden`, `pcc` and so on), and any other keyword is a parameter of the op.
    """
    return Result(_native.run(job_for(op, inputs, options)))


def explain(op: Any, /, *inputs: Any, device_output: Any = None, remedies: bool = True, **options: Any) -> Explanation:
    """As `run`, with the causes of the error and what would help. `device_output` is what a real card gave."""
    in_memory = device_output is not None and not is_path(device_output)
    label = "device_output" if in_memory else name_of(device_output or "")
    data = _arrays.to_native(device_output) if in_memory else None
    return Explanation(_native.explain(job_for(op, inputs, options), remedies, label, data))


def cycles(op: Any, /, *inputs: Any, **options: Any) -> Cycles:
    """Counts an op's cycles per tile: by launch, by instruction, by source line and by kind."""
    return Cycles(_native.cycles(job_for(op, inputs, options)))


def inspect(op: Any, /, *inputs: Any, index: int | Sequence[int] = (), **options: Any) -> Inspection:
    """Follows one element through every instruction: by its row-major number or its coordinates, or else the worst."""
    where = np.atleast_1d(index).tolist()
    if not all(isinstance(part, int) and part >= 0 for part in where):
        raise UsageError(f"index needs whole numbers from 0 up, not {index!r}")
    return Inspection(_native.inspect(job_for(op, inputs, options), where))


def _names(value: Any) -> list[str]:
    items = value if is_list(value) else value.split(",") if isinstance(value, str) else [value]
    return [name_of(item).strip() for item in items if item is not None]


def compare(
    op: Any,
    /,
    *inputs: Any,
    arch: Any = None,
    release: Any = None,
    dtype: Any = None,
    fidelity: Any = None,
    dst_bits: Any = None,
    shapes: Sequence[Sequence[int]] = (),
    **options: Any,
) -> Comparison:
    """Runs an op, or a list of ops, over lists of chips (by default all), settings, shapes, seeds and parameters."""
    params = take_params(options)
    lists = [(name, [str(value) for value in values]) for name, values in params.items() if is_list(values)]
    options["params"] = {name: value for name, value in params.items() if not is_list(value)}
    seeds = list(options.pop("seed")) if is_list(options.get("seed")) else []
    extents = ["x".join(map(str, shape)) for shape in shapes]
    named = names_ops(op)
    job = job_for(op[0] if named else op, inputs, options)
    ops = labelled_jobs(op, options) if named else []
    settings = _names(arch), _names(release), _names(dtype), _names(fidelity)
    return Comparison(_native.compare(job, ops, *settings, extents, lists, seeds, _names(dst_bits)))


def verify(
    config: FilePath | Mapping[str, Any], reference: Any, implementation: Any, bounds: Any = None, *, tensor: str = ""
) -> Verdict:
    """TOSA's check. The config is a file or a dictionary; the tensors are .npy files or arrays."""
    with tempfile.TemporaryDirectory(prefix="sfpusim-") as folder:

        def as_file(name: str, value: Any) -> str:
            if value is None or is_path(value):
                return name_of(value or "")
            path = Path(folder, name)
            if isinstance(value, Mapping):
                path.write_text(json.dumps(value))
            else:
                with path.open("wb") as file:
                    np.save(file, _arrays.plain_numpy(value), allow_pickle=False)
            return str(path)

        files = as_file("config", config), as_file("reference", reference), as_file("implementation", implementation)
        return Verdict(_native.verify(*files, as_file("bounds", bounds), tensor))


def rng(
    op: Any,
    /,
    *inputs: Any,
    low: float | None = None,
    high: float | None = None,
    false_alarm: float | None = None,
    **options: Any,
) -> RngReport:
    """Tests the range [low, high), the distribution and the independence of a random op."""
    return RngReport(_native.rng(job_for(op, inputs, options), low, high, false_alarm))


def record_trace(
    op: Any, /, *inputs: Any, output: FilePath, budget: Mapping[str, float] | None = None, **options: Any
) -> Result:
    """Runs an op and writes its trace. With a `budget` of "pcc", "ulp" or "cycles", its bits may change later."""
    return Result(_native.record(job_for(op, inputs, options), name_of(output), list((budget or {}).items())))


def replay_traces(
    paths: FilePath | Sequence[FilePath], /, *, update: bool = False, tt_metal: FilePath = "", threads: int = 0
) -> Replay:
    """Runs traced cases again with the kernels as they are now. Each path is a trace or a folder of them."""
    names = [name_of(path) for path in (paths if isinstance(paths, (list, tuple)) else [paths])]
    return Replay(_native.replay(names, update, None, name_of(tt_metal), threads))
