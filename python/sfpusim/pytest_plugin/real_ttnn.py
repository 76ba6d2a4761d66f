"""`--sfpusim-card`: tests of the real ttnn, on the card."""

from __future__ import annotations

import argparse
import importlib
import os
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from sfpusim.errors import Error
from sfpusim.program import environment
from sfpusim.program.settings import ALIASES, CHIPS, Checks, Target
from sfpusim.pytest_plugin import modules
from sfpusim.pytest_plugin.fixtures import MetalFixtures
from sfpusim.ttnn.device import SetDefaultDevice, open_device

_SECTIONS = pytest.StashKey[list[tuple[str, str]]]()


def add_options(group: pytest.OptionGroup) -> None:
    chosen: dict[str, Any] = {"action": "store_const", "dest": "sfpusim_card"}
    boards = ", ".join(CHIPS)
    group.addoption("--sfpusim-card", const="", help=f"run the real ttnn on the card; add =ARCH for {boards}", **chosen)
    # An option with an optional value would take the path in `pytest --sfpusim-card tests` for one.
    for name in (*CHIPS, *ALIASES):
        group.addoption(f"--sfpusim-card={name}", const=name, help=argparse.SUPPRESS, **chosen)
    group.addoption("--sfpusim-simulator", metavar="LIB", help="another library with ttsim's interface, for the card")
    group.addoption("--sfpusim-hardware", action="store_true", help="a real card, for the virtual one")
    group.addoption("--sfpusim-dispatch", metavar="MODE", help="slow (default) or fast")
    group.addoption("--sfpusim-ignore-hazards", action="store_true", help="every result is ready at once")
    group.addoption("--sfpusim-threads", metavar="N", type=int, help="the card's host threads")
    group.addoption("--sfpusim-round-inputs", action="store_true", help="explain against the inputs as uploaded")
    group.addoption("--sfpusim-no-remedies", action="store_true", help="do not run a failing test again with changes")


def is_asked_for(options: Any) -> bool:
    return options.sfpusim_card is not None or bool(options.sfpusim_simulator or options.sfpusim_hardware)


def install(config: pytest.Config) -> None:
    """Before any conftest.py imports ttnn."""
    options = config.known_args_namespace
    if options.sfpusim or options.sfpusim_release:
        raise pytest.UsageError("--sfpusim stands in for ttnn, and --sfpusim-card runs the real one; give one")
    if environment.ttnn_folder() is None:
        raise pytest.UsageError(environment.no_ttnn().partition(", or name")[0])
    if advice := environment.compiler_advice():
        raise pytest.UsageError(advice)
    try:
        target = Target(
            options.sfpusim_card or options.sfpusim_arch,
            options.sfpusim_simulator,
            options.sfpusim_hardware,
            options.sfpusim_dispatch,
            options.sfpusim_ignore_hazards,
            options.sfpusim_threads,
        )
        changes = environment.variables(target)
    except (Error, OSError) as error:
        raise pytest.UsageError(str(error)) from error
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    for name, value in changes.items():
        patch.delenv(name, raising=False) if value is None else patch.setenv(name, value)
    if (config.rootpath / "tests/ttnn/conftest.py").exists():
        patch.syspath_prepend(config.rootpath)  # tt-metal's tests expect its root on the path.
    importlib.import_module("sfpusim.program.hooks").install()
    plugin = RealTtnn(target, options)
    # The helpers for tests that were copied out of tt-metal's tree ask this device for its chip.
    SetDefaultDevice(open_device(arch=plugin.chip))
    config.add_cleanup(modules.install(with_ttnn=False))
    config.pluginmanager.register(plugin, "sfpusim-real-ttnn")


class RealTtnn(MetalFixtures):
    """A conftest.py's own fixtures take the place of these."""

    def __init__(self, target: Target, options: Any) -> None:
        from sfpusim.program import card

        self._described = card.describe()
        self.chip: str = self._described["arch"] or CHIPS[target.board]
        self._checks = Checks(round_inputs=options.sfpusim_round_inputs)
        self._remedies = not options.sfpusim_no_remedies

    def pytest_report_header(self) -> str:
        where = {"card": "the card", "simulator": os.environ.get("TT_METAL_SIMULATOR"), "hardware": "hardware"}
        return f"sfpusim: ttnn {environment.ttnn_version()} on {where[self._described['device']]}, {self.chip}"

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        """The explanation is made here, while the test's fixtures still exist."""
        from sfpusim.program import hooks, script
        from sfpusim.program.recorder import Recorder
        from sfpusim.program.remedies import passes_with
        from sfpusim.program.watch import explained_failure

        restore_random = script.random_state()
        recorder = Recorder(str(item.path))
        sections = item.stash[_SECTIONS] = []
        before = hooks.open_devices()

        def run_again() -> None:
            hooks.close_devices(but=before)
            restore_random()
            item.runtest()

        try:
            with recorder.recording():
                outcome = yield
        except Error as error:
            outcome.force_exception(error)
        for found in recorder.diagnostics():
            item.warn(pytest.PytestWarning(found["text"]))
        failure = outcome.excinfo and outcome.excinfo[1]
        is_check = isinstance(failure, (AssertionError, pytest.fail.Exception))
        if is_check and recorder.host.readings and not item.get_closest_marker("xfail"):
            ending = script.ending_of(failure, recorder.program, is_check=True)
            try:
                text = str(
                    explained_failure(
                        recorder, ending, self._checks, lambda edits: passes_with(edits, run_again), self._remedies
                    )
                )
            except Exception as error:  # The test's own failure must still be reported.
                text = f"No explanation: {error!r}"
            sections.append(("sfpusim", text))
        if recorder.errors:
            hooks.close_devices(but=before)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if call.when == "call" and report.failed:
            report.sections += item.stash.get(_SECTIONS, [])

    @pytest.fixture
    def device(self, device_params: Any) -> Iterator[Any]:
        import ttnn

        device = ttnn.open_device(device_id=0, **device_params)
        yield device
        ttnn.close_device(device)

    @pytest.fixture
    def mesh_device(self, request: pytest.FixtureRequest, device: Any) -> Any:
        """The card is one chip."""
        if getattr(request, "param", 1) not in (1, (1, 1)):
            pytest.skip("needs more than one chip")
        return device
