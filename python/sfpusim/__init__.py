"""Simulates the vector unit of Tenstorrent's Tensix cores, and explains each drop in PCC.

>>> import sfpusim
>>> print(sfpusim.explain("logit", x, arch="wormhole", release="2023-12", eps=0.64453125))
"""

from sfpusim import _native, testing, ttnn
from sfpusim._api import compare, explain, record_trace, replay_traces, rng, run, verify
from sfpusim._sweep import sweep
from sfpusim._watch import watch
from sfpusim.errors import CardError, Error, InputError, UnsupportedError, UsageError
from sfpusim.results import Comparison, Explanation, Replay, Result, RngReport, Sweep, Verdict

__version__: str = _native.version

__all__ = [
    "CardError",
    "Comparison",
    "Error",
    "Explanation",
    "InputError",
    "Replay",
    "Result",
    "RngReport",
    "Sweep",
    "UnsupportedError",
    "UsageError",
    "Verdict",
    "compare",
    "explain",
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
