"""Tries what `make wheel` and `make archive` left in dist/, away from the checkout. `make test-packages` runs this."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

LOGIT = (
    "explain logit --release 2023-12 --param eps=0.64453125 --input uniform:0:0.99 --shape 9,5,160,96 --seed 7340822"
)
FROM_PYTHON = """
import sfpusim
drawn = {"shape": (9, 5, 160, 96), "seed": 7340822}
result = sfpusim.explain("logit", "uniform:0:0.99", release="2023-12", eps=0.64453125, **drawn)
print(f"{result.pcc:.9f} {result.causes[0].kind}")
"""


@pytest.fixture
def run(tmp_path):
    clean = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}

    def run(*command, **environment):
        done = subprocess.run(command, cwd=tmp_path, env=clean | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def wheel(root):
    (found,) = (root / "dist").glob("*.whl")
    return found


def check_command(run, command):
    report = json.loads(run(command, *LOGIT.split(), "--json"))
    assert report["pcc"] == pytest.approx(-0.712139467, abs=1e-8)
    assert report["causes"][0]["kind"] == "formula"


def check_program(run, root, command, *options):
    """The figure is ttsim's, from tests/data/ttnn/outputs.json."""
    program = root / "tests/data/ttnn/field/27_matmul_grid_fidelity.py"
    report = json.loads(run(command, "run", program, "--json", *options))
    assert report["device"] == "card"
    assert report["relative_error"] == pytest.approx(0.02488468444625627, rel=1e-12)


def system_libraries(run, binary, home):
    """Those that it loads from outside its own folder, other than the C and C++ runtimes and zlib."""
    loaded = re.findall(r"(\S+) => (\S+)", run("ldd", binary))
    usual = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")
    return [name for name, path in loaded if not path.startswith(str(home)) and not usual.match(name)]


def test_the_wheel_in_a_clean_environment(run, wheel, tmp_path):
    home = tmp_path / "venv"
    run(sys.executable, "-m", "venv", home)
    run(home / "bin/pip", "install", "-q", wheel)
    check_command(run, home / "bin/sfpusim")
    assert run(home / "bin/python", "-c", FROM_PYTHON) == "-0.712139467 formula\n"
    (module,) = home.glob("lib/*/site-packages/sfpusim/_native*.so")
    assert system_libraries(run, module, home) == []
    assert (module.parent / "py.typed").exists()


def test_the_wheel_beside_ttnn_and_pytorch(run, wheel, root, ttnn_python, tmp_path):
    home = tmp_path / "ttnn"
    run(ttnn_python, "-m", "venv", "--system-site-packages", home)
    run(home / "bin/python", "-m", "pip", "install", "-q", wheel)
    run(home / "bin/python", "-m", "pip", "install", "-q", "--ignore-installed", "--no-deps", "pytest")  # Its launcher.
    check_program(run, root, home / "bin/sfpusim")
    for library in home.glob("lib/*/site-packages/sfpusim/libsfpusim_*.so"):
        assert system_libraries(run, library, home) == []
    placed = json.loads(run(home / "bin/sfpusim", "card", "--json"))["library"]
    assert system_libraries(run, placed, Path(placed).parents[1]) == []
    tests = [root / "tests/python", root / "tests/test_docs.py::test_examples[ttnn.md]"]
    output = run(
        home / "bin/python", "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", *tests, SFPUSIM_INSTALLED="1"
    )
    assert "PyTorch is not installed" not in output
    print(output)


@pytest.fixture
def unpacked(run, root, tmp_path):
    (archive,) = (root / "dist").glob("*.tar.gz")
    with tarfile.open(archive) as contents:
        home = tmp_path / contents.getnames()[0].split("/")[0]
    run("tar", "xf", archive)
    return home


def test_the_archive_runs_a_ttnn_program(run, root, unpacked, ttnn_python):
    command = unpacked / "bin/sfpusim"
    check_program(run, root, command, "--python", ttnn_python)
    placed = json.loads(run(command, "card", "--json", "--python", ttnn_python))["library"]
    assert system_libraries(run, placed, Path(placed).parents[1]) == []


def test_the_archive_and_find_package(run, unpacked, tmp_path):
    home = unpacked
    check_command(run, home / "bin/sfpusim")
    assert system_libraries(run, home / "bin/sfpusim", home) == []
    run("cmake", "-S", home / "share/doc/sfpusim/examples/cpp", "-B", "example", f"-DCMAKE_PREFIX_PATH={home}")
    run("cmake", "--build", "example")
    assert run(tmp_path / "example/explain_logit").startswith("PCC -0.712139467\nformula")
