"""`pytest --sfpusim-card`, in the interpreter that has ttnn."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

TESTS = """
import pytest, torch, ttnn
from tests.ttnn.utils_for_testing import assert_with_pcc

@pytest.mark.parametrize("device_params", [{"l1_small_size": 0}], indirect=True)
@pytest.mark.parametrize("fast", [True, False])
def test_gelu(device, fast):
    x = (torch.randn(32, 64) / 8).bfloat16()
    y = ttnn.gelu(ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device), fast_and_approximate_mode=fast)
    assert_with_pcc(torch.nn.functional.gelu(x), ttnn.to_torch(y), 0.9999)
"""

CONFTEST = """
import pytest, ttnn

@pytest.fixture(scope="session")
def device():
    device = ttnn.open_device(device_id=0)
    print("opened", device.arch())
    yield device
    ttnn.close_device(device)
"""


@pytest.fixture
def run_pytest(ttnn_python, build, tmp_path):
    def run(*options):
        command = [ttnn_python, "-B", "-m", "pytest", "-p", "sfpusim.pytest_plugin", "-p", "no:cacheprovider", *options]
        environment = os.environ | {"PYTHONPATH": str(build / "python")}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return done.stdout + done.stderr

    return run


def test_a_failure_is_explained_and_the_next_test_runs(run_pytest, tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    output = run_pytest("--sfpusim-card", "test_it.py")
    assert "1 failed, 1 passed" in output, output
    assert "ttnn.gelu, line 9" in output and "against the program's reference" in output
    assert "that passes is line 9: fast_and_approximate_mode=False" in output
    assert os.listdir(tmp_path) == ["test_it.py"]


def test_a_conftests_device_under_fast_dispatch(run_pytest, tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    (tmp_path / "conftest.py").write_text(CONFTEST)
    output = run_pytest("--sfpusim-card=blackhole", "--sfpusim-dispatch", "fast", "--sfpusim-no-remedies", "-s")
    assert "1 failed, 1 passed" in output, output
    assert "opened Arch.BLACKHOLE" in output and "What would help" not in output
    assert "approximation in ttnn.gelu, line 9" in output


def test_watching_from_python(run_pytest, tmp_path):
    shutil.copy(Path(__file__).with_name("watched.py"), tmp_path / "test_watched.py")
    output = run_pytest("--sfpusim-card", "--sfpusim-no-remedies")
    assert " passed" in output and "failed" not in output and "error" not in output.splitlines()[-1], output


@pytest.mark.parametrize(("chip", "dispatch"), [("wormhole", "slow"), ("blackhole", "fast")])
def test_a_broken_kernel_fails_its_own_test_and_no_other(run_pytest, tmp_path, chip, dispatch):
    shutil.copy(Path(__file__).with_name("broken_kernels.py"), tmp_path / "test_broken.py")
    output = run_pytest(f"--sfpusim-card={chip}", "--sfpusim-dispatch", dispatch, "-q", "--tb=short")
    assert "F.F.F." in output, output
    errors = [line for line in output.splitlines() if line.startswith("E ")]
    assert len(errors) == 4
    assert "ttnn.generic_op, line 49: deadlock" in errors[0]
    assert re.search(r"core 1,2, ncrisc at \S+:\d+ .*waits for tiles in circular buffer 0", errors[1])
    assert re.search(r"core 1,2, brisc at \S+:\d+: .* 0x07654320", errors[2])
    assert re.search(r"core 1,2, trisc1 at \S+:\d+: .* unknown opcode 0xfe", errors[3])
