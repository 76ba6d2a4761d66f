"""Stands between a program and ttnn: each outermost op, and the opening and closing of devices.

ttnn's own hooks are silent in its default mode, so this wraps the call of its operation classes.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import ttnn

__tracebackhide__ = True

# It is given the operation (or the name of a method that reads a tensor), a way to perform it, and its arguments.
Observer = Callable[[Any, Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]

_READERS = ("to_torch", "to_numpy", "to_list", "item")
_CLOSER_OF = {"open_device": "close_device", "CreateDevice": "CloseDevice", "open_mesh_device": "close_mesh_device"}


@dataclass
class _State:
    observers: list[Observer] = field(default_factory=list)
    thread: threading.local = field(default_factory=threading.local)
    devices: list[tuple[Any, str]] = field(default_factory=list)  # Those that are open, each with its closer.
    opener: tuple[str, tuple[Any, ...], dict[str, Any]] = ("open_device", (), {"device_id": 0})
    openings: int = 0
    installed: bool = False


# Kept in ttnn, since the command and a program's own `import sfpusim` load this file under two names.
_state: _State = vars(ttnn).setdefault("_sfpusim_hooks", _State())


def is_observed() -> bool:
    return not getattr(_state.thread, "hidden", False)


@contextlib.contextmanager
def unobserved(hidden: bool = True) -> Iterator[None]:
    before = not is_observed()
    _state.thread.hidden = hidden
    try:
        yield
    finally:
        _state.thread.hidden = before


def _observed(operation: Any, perform: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not _state.observers or not is_observed():
        return perform(*args, **kwargs)

    def through(observer: Observer, inner: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: observer(operation, inner, args, kwargs)

    for observer in _state.observers:
        perform = through(observer, perform)
    with unobserved():
        return perform(*args, **kwargs)


def _hook_operations(kind: Any) -> None:
    call = kind.__call__
    kind.__call__ = lambda self, /, *args, **kwargs: _observed(self, functools.partial(call, self), args, kwargs)


def _hook_reader(name: str) -> None:
    method = getattr(ttnn.Tensor, name)
    setattr(ttnn.Tensor, name, lambda *args, **kwargs: _observed(name, method, args, kwargs))


def _hook_device(module: Any, opener: str, closer: str) -> None:
    open_device, close_device = getattr(module, opener, None), getattr(module, closer, None)

    def opening(*args: Any, **kwargs: Any) -> Any:
        assert open_device
        device = open_device(*args, **kwargs)
        _state.opener = opener, args, kwargs
        _state.openings += 1
        adopt(device, closer)
        return device

    def closing(*args: Any, **kwargs: Any) -> Any:
        assert close_device
        given = [*args, *kwargs.values()]
        _state.devices = [entry for entry in _state.devices if not any(entry[0] is each for each in given)]
        return close_device(*args, **kwargs)

    for name, original, wrapper in ((opener, open_device, opening), (closer, close_device, closing)):
        if original:
            setattr(module, name, functools.wraps(original)(wrapper))


def install() -> None:
    """For good: with no observer the hooks do nothing but keep the list of open devices."""
    if _state.installed:
        return
    _state.installed = True
    for kind in (ttnn.decorators.FastOperation, ttnn.decorators.Operation):
        _hook_operations(kind)
    for name in _READERS:
        if hasattr(ttnn.Tensor, name):
            _hook_reader(name)
    for module in (ttnn, ttnn.device, ttnn._ttnn.device):
        for opener, closer in _CLOSER_OF.items():
            _hook_device(module, opener, closer)


@contextlib.contextmanager
def observing(observer: Observer, alone: bool = False) -> Iterator[None]:
    install()
    before = _state.observers
    _state.observers = [observer] if alone else [*before, observer]
    try:
        with unobserved(False):
            yield
    finally:
        _state.observers = before


def adopt(device: Any, closer: str = "close_device") -> None:
    """Takes note of an open device, which may be older than the hooks."""
    if not any(device is each for each in open_devices()):
        _state.devices.append((device, closer))


def open_devices() -> list[Any]:
    return [device for device, _ in _state.devices]


def openings() -> int:
    return _state.openings


def device() -> Any:
    """The open device, or else one opened as the last was. Use it inside `closing_new_devices`."""
    if not _state.devices:
        name, args, kwargs = _state.opener
        getattr(ttnn, name)(*args, **kwargs)
    return open_devices()[-1]


def close_devices(but: list[Any]) -> None:
    for each, closer in reversed(_state.devices):
        if not any(each is kept for kept in but):
            getattr(ttnn, closer)(each)


@contextlib.contextmanager
def closing_new_devices() -> Iterator[None]:
    before = open_devices()
    try:
        yield
    finally:
        close_devices(but=before)
