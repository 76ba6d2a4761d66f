"""What a release offered still works, and what it stored still opens. tests/data/released/ has a folder for each.

Additions are always allowed. If a test here fails, mend the product: a release's data never changes.
"""

import importlib.util
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
RELEASES = sorted((HERE.parent / "data" / "released").glob("version-*"))
TRACES = [path for release in RELEASES for path in sorted(release.glob("stored/*.trace.json"))]

spec = importlib.util.spec_from_file_location("surface", HERE / "surface.py")
surface = importlib.util.module_from_spec(spec)
spec.loader.exec_module(surface)


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    """A copy of a release's folder, somewhere else than where it was made."""
    return shutil.copytree(request.param, tmp_path / "release")


def broken(release, name, today):
    released = surface.load(release / "surface" / f"{name}.txt")
    assert released
    return surface.broken(released, today)


def lost(stored, today, path="$"):
    """The places where a JSON document no longer holds what was stored. Objects may have gained keys."""
    if isinstance(stored, dict) and isinstance(today, dict):
        gone = [f"{path}.{key}" for key in stored if key not in today]
        return gone + [
            place for key in stored if key in today for place in lost(stored[key], today[key], f"{path}.{key}")
        ]
    if isinstance(stored, list) and isinstance(today, list) and len(stored) == len(today):
        return [place for i, item in enumerate(stored) for place in lost(item, today[i], f"{path}[{i}]")]
    # A golden's last digits follow the host's C library.
    return [] if today == (pytest.approx(stored, rel=1e-7) if isinstance(stored, float) else stored) else [path]


def test_there_is_a_release():
    assert RELEASES and TRACES


def test_options(build, release):
    assert broken(release, "options", surface.options(build)) == []


def test_exit_statuses_and_json_keys(build, release):
    assert broken(release, "calls", surface.calls(build, release)) == []


def test_op_names(build, release):
    assert broken(release, "ops", surface.ops(build)) == []


@pytest.mark.unsanitized
def test_python_names_and_signatures(build, release):
    # A corrected wrong result: a config that is not given this mode now reads as ttnn's does. Ops run as before.
    corrected = re.compile(r".*ComputeKernelConfig\(\) lacks (argument 2|keyword math_approx_mode)=False")
    lacking = broken(release, "python", surface.python_names(build))
    assert [each for each in lacking if not corrected.fullmatch(each)] == []


@pytest.mark.unsanitized
def test_exported_symbols(build, release):
    assert broken(release, "symbols", surface.symbols(build)) == []


@pytest.mark.unsanitized
def test_installed_paths(build, release, tmp_path):
    assert broken(release, "installed", surface.installed(build, tmp_path / "prefix")) == []


@pytest.mark.unsanitized
def test_a_python_program(build, release):
    plugin = ["-p", "sfpusim.pytest_plugin", "--sfpusim", "--sfpusim-arch", "blackhole", "--sfpusim-release", "2025-06"]
    surface.python(build, "-m", "pytest", "-q", *plugin, "program.py", cwd=release)


@pytest.mark.unsanitized
def test_a_cpp_program(root, build, release):
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    link = [f"-L{build}", f"-Wl,-rpath,{build}", "-lsfpusim"]
    surface.output(*compiler, "-std=c++17", f"-I{root / 'api'}", "program.cpp", "-o", "program", *link, cwd=release)
    surface.output(release / "program")


@pytest.mark.parametrize("original", TRACES, ids=lambda path: f"{path.parents[1].name}-{path.name.split('.')[0]}")
def test_a_trace_opens_whole_and_gives_the_same(sfpusim, tmp_path, original):
    path = shutil.copytree(original.parent, tmp_path / "stored") / original.name
    [replay] = sfpusim.json("trace", "replay", path)["traces"]
    assert replay["status"] == "same", replay

    # An update writes back what was read, so it shows a key that the reader passed over.
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"cycles_per_tile": stored["cycles_per_tile"] + 1}))
    assert sfpusim.json("trace", "replay", path, "--update")["traces"][0]["status"] == "updated"
    assert lost({key: stored[key] for key in stored if key != "version"}, json.loads(path.read_text())) == []


def test_sweep_parts_merge_to_the_same(sfpusim, release):
    reports = sorted(release.glob("stored/*.merged.json"))
    assert reports
    for report in reports:
        parts = sorted(report.parent.glob(report.name.replace("merged", "part-*")))
        assert lost(json.loads(report.read_text()), sfpusim.json("merge", *parts)) == [], report.name


def test_a_missing_option_is_found(build, release):
    today = surface.options(build)
    today["sfpusim trace replay"].remove("--update")
    today["sfpusim run"] = [word.replace("--approx", "--approx=") for word in today["sfpusim run"]] + ["--new"]
    del today["sfpusim merge"]
    expected = ["sfpusim merge is gone", "sfpusim run lacks --approx", "sfpusim trace replay lacks --update"]
    assert broken(release, "options", today) == expected


def test_a_missing_key_is_found(sfpusim):
    report = sfpusim.json("run", "log", "--shape", "32")
    stored = json.loads(json.dumps(report))
    report["new"] = report["checks"][0].pop("limit")
    released, today = (surface.key_paths(document, "$", {}) for document in (stored, report))
    assert surface.broken(released, today) == ["$.checks[] lacks limit"]
    assert sorted(lost(stored, report | {"pcc": 0.5})) == ["$.checks[0].limit", "$.pcc"]


@pytest.mark.parametrize(
    ("today", "breaks"),
    [
        ("a / b c=1 * d=2 **rest", False),
        ("renamed / b=0 c=1 new=0 * other=0 d=2 **more", False),
        ("a b c=1 d=2 **rest", False),
        ("a / renamed c=1 * d=2 **rest", True),
        ("a / b new=0 c=1 * d=2 **rest", True),
        ("a / b * c=1 d=2 **rest", True),
        ("a / b c=5 * d=2 **rest", True),
        ("a / b c * d=2 **rest", True),
        ("a / b c=1 * new d=2 **rest", True),
        ("a / b c=1 * d=2", True),
    ],
)
def test_a_changed_signature_is_found(today, breaks):
    assert bool(surface.broken({"f()": ["a", "/", "b", "c=1", "*", "d=2", "**rest"]}, {"f()": today.split()})) == breaks
