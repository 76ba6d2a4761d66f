"""`--sfpusim`: the device of sfpusim.ttnn, and the explanation that a failure gets."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from sfpusim import _stand_ins
from sfpusim._api import explain
from sfpusim.errors import Error, UnsupportedError
from sfpusim.pytest_plugin.fixtures import MetalFixtures
from sfpusim.testing import explain_difference
from sfpusim.ttnn.device import Device, SetDefaultDevice
from sfpusim.ttnn.tensor import recent_downloads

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


def _skip(item: pytest.Item, report: pytest.TestReport, reason: str) -> None:
    report.outcome = "skipped"
    report.longrepr = (str(item.path), (item.location[1] or 0) + 1, f"Skipped: {reason}")


class SimulatedCard(MetalFixtures):
    def __init__(self, device: Device) -> None:
        self._device = device

    def pytest_report_header(self) -> str:
        return f"sfpusim: simulating {self._device.chip}, release {self._device.release or 'newest'}"

    def pytest_runtest_setup(self) -> None:
        SetDefaultDevice(self._device)
        recent_downloads.clear()
        _stand_ins.used.clear()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if call.when == "call" and _stand_ins.used and not report.skipped:
            _skip(item, report, _stand_ins.reason(_stand_ins.used))
        if call.excinfo is None or not report.failed:
            return
        if call.excinfo.errisinstance(UnsupportedError):
            _skip(item, report, str(call.excinfo.value))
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
