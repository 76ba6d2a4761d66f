"""Prints the surface of the Python package as JSON. surface.py runs it with a build's package on the path."""

import enum
import inspect
import json
from types import SimpleNamespace

import sfpusim
from sfpusim import pytest_plugin, testing, ttnn

# Reachable, but only the package's own plumbing.
INTERNAL = {
    "apply",
    "become",
    "find_operation",
    "holding",
    "make_job",
    "name_of",
    "rearranged",
    "recording",
    "uploaded",
}
OPERATORS = "add sub mul truediv pow radd rsub rmul rtruediv neg eq ne lt le gt ge bool call getitem iter"
SPECIAL = {f"__{name}__" for name in OPERATORS.split()} | {"_repr_html_"}


def ours(value):
    owner = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
    return owner.__module__.startswith("sfpusim")


def public(name):
    return name in SPECIAL or not (name.startswith("_") or name in INTERNAL)


def parameters(function):
    """As in a `def`. A default that is not a plain value or an enumerator is "..."."""
    plain = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if default is not parameter.empty:
            literal = default is None or isinstance(default, (int, float, str))
            default = Word(default.name if isinstance(default, enum.Enum) else repr(default) if literal else "...")
        plain.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(plain))[1:-1].replace(",", "").split()


class Word(str):
    __repr__ = str.__str__


def describe(path, value, found):
    if inspect.isfunction(value):
        found[f"{path}()"] = parameters(value)
    elif isinstance(value, enum.EnumMeta):
        found[path] = sorted(value.__members__)
    elif inspect.isclass(value):
        classes = list(filter(ours, value.__mro__))
        members = sorted({name for c in classes for name in [*vars(c), *inspect.get_annotations(c)] if public(name)})
        found[path] = members
        if issubclass(value, Exception):
            found[f"{path} is"] = sorted(base.__name__ for base in value.__mro__[1:-2])
        elif path.startswith("ttnn.") and not issubclass(value, (ttnn.Shape, ttnn.Operation)):
            found[f"{path}()"] = parameters(value)
        for name in members:
            if not name.startswith("_") and inspect.isfunction(member := getattr(value, name, None)):
                found[f"{path}.{name}()"] = parameters(member)


def plugin_options():
    words = []

    def addoption(*names, action="store", **_):
        words.extend(name + ("=" if action in ("store", "append") else "") for name in names)

    group = SimpleNamespace(addoption=addoption)
    pytest_plugin.pytest_addoption(SimpleNamespace(getgroup=lambda *_: group, addoption=addoption))
    return sorted(words)


def main():
    values = {name: getattr(ttnn, name) for name in dir(ttnn) if public(name)}
    in_ttnn = [name for name, value in values.items() if ours(value) or isinstance(value, int)]
    found = {"pytest": plugin_options()}
    for path, module, names in (
        ("sfpusim", sfpusim, [*sfpusim.__all__, "__version__"]),
        ("testing", testing, testing.__all__),
        ("ttnn", ttnn, in_ttnn),
    ):
        found[path] = sorted(names)
        for name in names:
            describe(f"{path}.{name}", getattr(module, name), found)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
