"""The fixtures and markers that tt-metal's tests expect, whatever their device is."""

from __future__ import annotations

import random
from typing import Any

import numpy as np
import pytest

from sfpusim import _arrays
from sfpusim.ttnn.device import get_arch_name

_MARKERS = ("use_module_device", "requires_fast_runtime_mode_off", "no_reset_default_device")


class MetalFixtures:
    def pytest_configure(self, config: pytest.Config) -> None:
        for marker in _MARKERS:
            config.addinivalue_line("markers", f"{marker}: tt-metal's; it changes nothing on the simulator")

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
        """tt-metal once needed it; the cache is now always on."""
