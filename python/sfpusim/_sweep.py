"""Sweeps, in this process or spread over an executor."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sfpusim import _native
from sfpusim._case import call_golden, is_list, name_of
from sfpusim._subject import job_for, labelled_jobs, names_ops
from sfpusim.errors import UsageError
from sfpusim.results import Fit, Sweep

Range = tuple[float, float]


def _ranges(given: Any) -> list[Range]:
    if given is None:
        return []
    several = is_list(given) and all(is_list(item) or isinstance(item, str) for item in given)
    try:
        ends = [item.split(":") if isinstance(item, str) else item for item in (given if several else [given])]
        return [(float(low), float(high)) for low, high in ends]
    except (TypeError, ValueError):
        raise UsageError(f"range is (low, high), or a list of those with one for each operand, not {given!r}") from None


def _take_function(options: dict[str, Any]) -> tuple[str, Callable[[list[bytes]], bytes] | None]:
    """A golden that is a function of float64 arrays, with its name."""
    if not callable(options.get("golden")):
        return "", None
    golden = options.pop("golden")

    def apply(operands: list[bytes]) -> bytes:
        arrays = [np.frombuffer(operand).copy() for operand in operands]
        with np.errstate(all="ignore"):
            result = np.asarray(call_golden(golden, [], arrays), dtype=np.float64)
        if result.shape != arrays[0].shape:
            raise UsageError(f"the golden must be element-wise, but gave shape {result.shape} for {arrays[0].shape}")
        return result.tobytes()

    return f"the function {getattr(golden, '__name__', name_of(type(golden)))}", apply


def fit(kernel: Any, /, *, range: Range | None = None, slack: float | None = None, **options: Any) -> Fit:
    """Searches the constants that the SFPI source marks with /*fit*/ or // fit, for the least maximum ULP.

    `slack` is the ULP that may be given up for constants that load faster. The file is not changed.
    """
    name, golden = _take_function(options)
    if len(ranges := _ranges(range)) > 1:
        raise UsageError("fit takes one range")
    return Fit(_native.fit(job_for(kernel, [], options), ranges, slack, name, golden))


def run_shard(job: str, index: int, count: int, threads: int) -> str:
    """What a worker runs. `job` holds the kernels, so the worker needs no files and no compiler."""
    return _native.sweep_part(job, index, count, threads)


def sweep(
    op: Any,
    /,
    *inputs: Any,
    range: Range | Sequence[Range] | None = None,
    executor: Any = None,
    shards: int = 64,
    weights: Any = None,
    **options: Any,
) -> Sweep:
    """Runs every input of the dtype, or those in `range`, and gives ULP statistics.

    `executor` is any concurrent.futures executor, or a Dask client. It runs `shards` tasks of one thread each, unless
    `threads` says more, and the result is exactly that of one process. `golden` may be an element-wise function of
    float64 arrays, which runs in this process.

    A list of ops or Kernels is swept side by side, into `sweeps`. `weights` is a tensor to weigh the errors by too, or
    a tuple with one for each operand.
    """
    name, golden = _take_function(options)
    several = names_ops(op)
    job = job_for(op[0] if several else op, inputs, options)
    if several or weights is not None:
        if executor is not None:
            raise UsageError("an executor takes one op, and no weights")
        tensors = weights if isinstance(weights, tuple) else () if weights is None else (weights,)
        ops = labelled_jobs(op, options) if several else [(job, "")]
        return Sweep(_native.side_by_side(job, ops, job_for("x", tensors, {}), _ranges(range), name, golden))
    if executor is None:
        return Sweep(_native.sweep(job, _ranges(range), name, golden))
    if golden:
        raise UsageError("with an executor, the golden must be an expression and not a function")
    if shards < 1:
        raise UsageError(f"shards must be at least 1, not {shards}")
    portable = _native.portable_sweep(job, _ranges(range))
    threads = options.get("threads") or 1
    futures = [executor.submit(run_shard, portable, index, shards, threads) for index in builtins.range(shards)]
    try:
        return Sweep(_native.merge([future.result() for future in futures]))
    except BaseException:
        for future in futures:
            future.cancel()
        raise
