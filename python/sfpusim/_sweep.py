"""Sweeps, in this process or spread over an executor."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any

from sfpusim import _native
from sfpusim._case import is_list
from sfpusim._subject import job_for
from sfpusim.errors import UsageError
from sfpusim.results import Sweep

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
    **options: Any,
) -> Sweep:
    """Runs every input of the dtype, or those in `range`, and gives ULP statistics.

    `executor` is any concurrent.futures executor, or a Dask client. It runs `shards` tasks of one thread each, unless
    `threads` says more, and the result is exactly that of one process.
    """
    job = job_for(op, inputs, options)
    if executor is None:
        return Sweep(_native.sweep(job, _ranges(range)))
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
