"""A pytest plugin for tt-metal's tests. Until an option asks for more, it adds only `sfpusim_trace`.

`--sfpusim-card` runs the real ttnn on the card (docs/programs.md), and `--sfpusim` stands in for it (docs/ttnn.md).
"""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from sfpusim import _native
from sfpusim._api import record_trace
from sfpusim._subject import job_for
from sfpusim.errors import Error
from sfpusim.pytest_plugin import modules, real_ttnn
from sfpusim.pytest_plugin.card import SimulatedCard
from sfpusim.results import Replay
from sfpusim.ttnn.device import Device, SetDefaultDevice, open_device


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("sfpusim")
    group.addoption("--sfpusim", action="store_true", help="stand in for ttnn and the device fixture")
    group.addoption("--sfpusim-arch", metavar="CHIP", help="grayskull, wormhole (default) or blackhole")
    group.addoption("--sfpusim-release", metavar="YYYY-MM", help="the tt-metal date whose kernels run")
    group.addoption("--sfpusim-update", action="store_true", help="rewrite the traces of the sfpusim_trace fixture")
    real_ttnn.add_options(group)


def _device_asked_for(options: Any) -> Device | None:
    if not (options.sfpusim or options.sfpusim_arch or options.sfpusim_release):
        return None
    try:
        return open_device(arch=options.sfpusim_arch, release=options.sfpusim_release)
    except Error as error:
        raise pytest.UsageError(str(error)) from error


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """`import ttnn` must work before any conftest.py is read."""
    options = early_config.known_args_namespace
    if real_ttnn.is_asked_for(options):
        real_ttnn.install(early_config)
        return
    device = _device_asked_for(options)
    if device is None:
        return
    SetDefaultDevice(device)
    early_config.add_cleanup(modules.install())
    early_config.pluginmanager.register(SimulatedCard(device), "sfpusim-card")
    if any((early_config.rootpath / path).exists() for path in ("tests/ttnn/conftest.py", "tests/tt_eager")):
        # tt-metal's own conftest files open cards and databases, and its tests expect its root on the path.
        options.noconftest = True
        sys.path.insert(0, str(early_config.rootpath))


@pytest.fixture
def sfpusim_trace(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Call it as `sfpusim.run`. It records a trace in traces/ beside the test, and later holds the call to it."""
    calls = 0

    def check(op: Any, /, *inputs: Any, budget: dict[str, float] | None = None, **options: Any) -> None:
        __tracebackhide__ = True
        nonlocal calls
        calls += 1
        path = _trace_path(request, calls)
        update = request.config.getoption("sfpusim_update")
        if not path.exists():
            if os.environ.get("CI", "").lower() not in ("", "0", "false") and not update:
                raise AssertionError(
                    f"There is no trace at {path}, and under CI none is recorded. Record it with "
                    "pytest --sfpusim-update, and commit it."
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            record_trace(op, *inputs, output=path, budget=budget, **options)
            return
        replay = Replay(_native.replay([str(path)], update, job_for(op, inputs, options), "", 0))
        if not replay.passed:
            raise AssertionError(f"{replay}\nTo accept the change, run pytest with --sfpusim-update.")

    return check


def _trace_path(request: pytest.FixtureRequest, call: int) -> Path:
    test = request.node.nodeid.partition("::")[2]
    name = re.sub(r"[^\w.=-]+", "_", test)[:120]
    if name != test:  # Tests whose names differ only in punctuation must not share a file.
        name += f"{zlib.crc32(test.encode()):08x}"
    return request.path.parent / "traces" / request.path.stem / f"{name}{f'+{call}' if call > 1 else ''}.json"
