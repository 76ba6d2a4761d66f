"""Fixtures that run the built command. SFPUSIM_BUILD names the build folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SFPUSIM_BUILD", ROOT / "build")).resolve()

# Tests run programs as they run on a user's machine, where the sfpusim_trace fixture records a missing trace.
os.environ.pop("CI", None)
# An op that has only a stand-in would come from ttnn wherever python3 happens to have it.
os.environ["SFPUSIM_STAND_INS"] = "1"


class Command:
    """Runs sfpusim in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.path = BUILD / "sfpusim"

    def __call__(self, *args, status=(0,), env=None, stdin=None):
        done = subprocess.run(
            [self.path, *map(str, args)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert done.returncode in status, f"status {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
        return done

    def json(self, *args, status=(0, 1), **options):
        return json.loads(self(*args, "--json", status=status, **options).stdout)

    def error(self, *args, **options):
        """The message of a run that must be refused."""
        return self(*args, status=(2,), **options).stderr


@pytest.fixture
def sfpusim(tmp_path):
    return Command(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests" / "data"


@pytest.fixture(scope="session")
def toolchain(tmp_path_factory):
    """What `doctor` says of the SFPI toolchain. A test that asks for it is skipped where there is none."""
    found = Command(tmp_path_factory.mktemp("doctor")).json("doctor")["toolchain"]
    if not found or not found["tt_metal"]:
        pytest.skip("needs the SFPI compiler and tt-metal's headers: run 'make toolchain'")
    return found


@pytest.fixture(scope="session")
def metal_059(toolchain):
    """The tt-metal folder, for tests whose figures hold for the kernels and the compiler of release 0.59."""
    if "sfpi:6.12.0" not in (toolchain["version"] or ""):
        pytest.skip("needs tt-metalium 0.59: run 'make toolchain', and unset TT_METAL_HOME")
    return Path(toolchain["tt_metal"])


@pytest.fixture(scope="session")
def ttnn_python():
    """An interpreter with the real ttnn, its compiler and PyTorch. They are installed on first use."""
    done = subprocess.run([sys.executable, ROOT / "scripts/ttnn_env.py"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        pytest.skip(f"needs ttnn: {done.stderr.strip()[-300:]}")
    return Path(done.stdout.splitlines()[-1])
