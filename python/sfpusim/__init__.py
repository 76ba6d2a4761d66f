"""Simulates Tenstorrent's Tensix cores, and explains each drop in PCC.

>>> import sfpusim
>>> print(sfpusim.explain("logit", x, arch="wormhole", release="2023-12", eps=0.64453125))
"""

import os as _os
import sys as _sys

from sfpusim import _native, testing, ttnn
from sfpusim._api import compare, cycles, explain, inspect, record_trace, replay_traces, rng, run, verify
from sfpusim._diff import Diff, diff
from sfpusim._subject import Kernel
from sfpusim._sweep import fit, sweep
from sfpusim._watch import watch
from sfpusim.errors import CardError, Error, InputError, UnsupportedError, UsageError
from sfpusim.results import Comparison, Cycles, Explanation, Fit, Inspection, Replay, Result, RngReport, Sweep, Verdict

__version__: str = _native.version

_native.set_package(
    _os.fsencode(_sys.executable or "python3"), _os.fsencode(_os.path.dirname(_os.path.abspath(__file__)))
)

__all__ = [
    "CardError",
    "Comparison",
    "Cycles",
    "Diff",
    "Error",
    "Explanation",
    "Fit",
    "InputError",
    "Inspection",
    "Kernel",
    "Replay",
    "Result",
    "RngReport",
    "Sweep",
    "UnsupportedError",
    "UsageError",
    "Verdict",
    "compare",
    "cycles",
    "diff",
    "explain",
    "fit",
    "inspect",
    "record_trace",
    "replay_traces",
    "rng",
    "run",
    "sweep",
    "testing",
    "ttnn",
    "verify",
    "watch",
]
