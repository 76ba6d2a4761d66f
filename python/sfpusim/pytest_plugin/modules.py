"""The modules that tt-metal's tests import: `ttnn` always, and its test helpers where they are not to be found."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from sfpusim import ttnn
from sfpusim.errors import UnsupportedError
from sfpusim.pytest_plugin import helpers, tt_lib

_CARD_PACKAGES = ("ttnn", "tt_lib")
_REPEATING = ("device", "types", "experimental")  # Submodules whose names sfpusim.ttnn has at its top.
_HELPERS = ("tests.ttnn.utils_for_testing", "models.utility_functions", "models.common.utility_functions")


class Missing:
    """A part of ttnn that is not simulated. Naming it is harmless, so a test file that lists it can be collected."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __repr__(self) -> str:
        return self.__name__

    def __getattr__(self, name: str) -> Missing:
        if name.startswith("_"):
            raise AttributeError(name)
        return Missing(f"{self.__name__}.{name}")

    def __call__(self, *arguments: Any, **keywords: Any) -> Missing:
        """Grids, shard specifications and the like only say where data lies, so they are made and ignored."""
        last = self.__name__.rpartition(".")[2]
        if last[0].isupper() or last.endswith("memory_config"):
            return self
        raise UnsupportedError(f"sfpusim does not simulate {self.__name__}")

    def __or__(self, other: Any) -> Any:
        return other

    __ror__ = __or__


def _card_attribute(module: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    if name in _REPEATING or (module, name) == ("tt_lib", "tensor"):
        return importlib.import_module(f"{module}.{name}")
    if module.startswith("tt_lib.") and name in tt_lib.NAMES:
        return tt_lib.NAMES[name]
    repeats = module in ("ttnn", "tt_lib.tensor") or module.rpartition(".")[2] in _REPEATING
    found = getattr(ttnn, name, None) if repeats else None
    return Missing(f"{module}.{name}") if found is None or isinstance(found, ModuleType) else found


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, offers: Callable[[str], bool], fill: Callable[[ModuleType], None]) -> None:
        self._offers = offers
        self._fill = fill

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if self._offers(name) else None

    def exec_module(self, module: ModuleType) -> None:
        self._fill(module)


def _fill_card_module(module: ModuleType) -> None:
    vars(module)["__getattr__"] = lambda name: _card_attribute(module.__name__, name)


def _fill_helper_module(module: ModuleType) -> None:
    if module.__name__ in _HELPERS:
        vars(module).update({name: getattr(helpers, name) for name in helpers.__all__})
        vars(module)["__getattr__"] = lambda name: getattr(Missing(module.__name__), name)


def install(with_ttnn: bool = True) -> Callable[[], None]:
    """Returns the function that undoes it."""
    first = _Finder(lambda name: with_ttnn and name.partition(".")[0] in _CARD_PACKAGES, _fill_card_module)
    last = _Finder(lambda name: any(f"{helper}.".startswith(f"{name}.") for helper in _HELPERS), _fill_helper_module)
    sys.meta_path.insert(0, first)
    sys.meta_path.append(last)

    def uninstall() -> None:
        for finder in (first, last):
            sys.meta_path.remove(finder)
        for name, module in list(sys.modules.items()):
            if getattr(module, "__dict__", {}).get("__loader__") in (first, last):
                del sys.modules[name]

    return uninstall
