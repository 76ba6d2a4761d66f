"""The fixtures that tt-metal's tests expect of a card, and the explanation that a failure gets."""

from __future__ import annotations

import random
from collections.abc import Generator
from typing import Any

import numpy as np
import pytest

from sfpusim import _arrays
from sfpusim._api import explain
from sfpusim.errors import Error, UnsupportedError
from sfpusim.testing import explain_difference
from sfpusim.ttnn.device import Device, SetDefaultDevice, get_arch_name
from sfpusim.ttnn.tensor import recent_downloads

_MARKERS = ("use_module_device", "requires_fast_runtime_mode_off", "no_reset_default_device")

# tt-metal's assertions, each with the argument that holds its limit and the check of that meaning.
_ASSERTIONS = {"assert_with_pcc": ("pcc", "pcc"), "assert_with_ulp": ("ulp_threshold", "max_ulp")}


def _explanation(failure: pytest.ExceptionInfo[BaseException]) -> str:
    """Against the test's own golden if one of tt-metal's assertions failed, and otherwise against the exact result."""
    for entry in failure.traceback:
        if entry.name not in _ASSERTIONS:
            continue
        if entry.frame.f_globals["__name__"].startswith("sfpusim."):
            return ""  # Its message is the explanation already.
        limit, check = _ASSERTIONS[entry.name]
        arguments = dict(entry.frame.getargs())
        if limit in arguments:
            expected, actual = list(arguments.values())[:2]
            return explain_difference(expected, actual, **{check: arguments[limit]})
    results = [tensor for tensor in recent_downloads if tensor.node.op]
    return f"The last result, against its exact value:\n{explain(results[-1])}" if results else ""


class SimulatedCard:
    def __init__(self, device: Device) -> None:
        self._device = device

    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in _MARKERS:
            config.addinivalue_line("markers", f"{marker}: tt-metal's; it changes nothing on the simulator")

    def pytest_report_header(self) -> str:
        return f"sfpusim: simulating {self._device.chip}, release {self._device.release or 'newest'}"

    def pytest_runtest_setup(self) -> None:
        SetDefaultDevice(self._device)
        recent_downloads.clear()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if call.excinfo is None or not report.failed:
            return
        if call.excinfo.errisinstance(UnsupportedError):
            report.outcome = "skipped"
            report.longrepr = (str(item.path), (item.location[1] or 0) + 1, f"Skipped: {call.excinfo.value}")
        elif call.excinfo.errisinstance(AssertionError):
            try:
                text = _explanation(call.excinfo)
            except (Error, ValueError) as error:
                text = f"No explanation: {error}"
            if text:
                report.sections.append(("sfpusim", text))

    @pytest.fixture(scope="session")
    def device(self) -> Device:
        return self._device

    @pytest.fixture
    def device_params(self, request: pytest.FixtureRequest) -> Any:
        return getattr(request, "param", {})

    @pytest.fixture(autouse=True)
    def _sfpusim_device_params(self, device_params: Any) -> None:
        """Tests parametrize `device_params` without naming it, which pytest allows only if something uses it."""

    @pytest.fixture(scope="session")
    def silicon_arch_name(self) -> str:
        return get_arch_name()

    @pytest.fixture
    def reset_seeds(self) -> None:
        seed = 213919  # tt-metal's.
        random.seed(seed)
        np.random.seed(seed)
        if torch := _arrays.import_torch():
            torch.manual_seed(seed)

    @pytest.fixture
    def function_level_defaults(self, reset_seeds: None) -> None:
        """tt-metal's other name for `reset_seeds`."""

    @pytest.fixture
    def use_program_cache(self) -> None:
        """There is no dispatch to cache."""
