"""Runs pytest, with the plugin, on tests written as tt-metal writes them."""

import subprocess
import sys

import pytest

TESTS = """
import numpy as np
import pytest
import ttnn
from ttnn.device import Arch
from models.utility_functions import skip_for_blackhole
from tests.ttnn.utils_for_testing import assert_with_pcc

pytestmark = pytest.mark.use_module_device
SHARDED = ttnn.MemoryConfig(ttnn.types.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, ttnn.ShardSpec(1, 2))
X = np.linspace(0.01, 0.99, 1024, dtype=np.float32).reshape(32, 32)

def upload(device):
    return ttnn.from_torch(X, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device, memory_config=SHARDED)

@pytest.mark.parametrize("device_params", [{"l1_small_size": 0}], indirect=True)
@pytest.mark.parametrize("op", [ttnn.log, ttnn.reciprocal, ttnn.softmax])
def test_unary(device, op, reset_seeds):
    output = ttnn.to_torch(ttnn.from_device(op(upload(device))))
    assert_with_pcc(ttnn.get_golden_function(op)(X), output, 0.999)

def test_logit(device):
    golden = ttnn.get_golden_function(ttnn.logit)(X, eps=0.3)
    assert np.allclose(np.array(ttnn.to_torch(ttnn.logit(upload(device), eps=0.3)).tolist()), golden, atol=0.05)

@skip_for_blackhole()
def test_chip(device):
    assert device.arch() == Arch.WORMHOLE_B0
"""


@pytest.fixture
def run_pytest(tmp_path):
    def run(*options):
        command = [sys.executable, "-m", "pytest", "-p", "sfpusim.pytest_plugin", "-q", "-rs", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    return run


def test_the_plugin_does_nothing_until_it_is_asked(run_pytest, tmp_path):
    tests = "import sys\ndef test_modules(): assert 'ttnn' not in sys.modules\ndef test_fixtures(device): pass\n"
    (tmp_path / "test_it.py").write_text(tests)
    output = run_pytest()
    assert "1 passed, 1 error" in output and "fixture 'device' not found" in output


def test_tests_run_unedited_and_a_missing_op_is_a_named_skip(run_pytest, tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    output = run_pytest("--sfpusim")
    assert "4 passed, 1 skipped" in output
    assert "sfpusim does not simulate ttnn.softmax" in output
    assert "3 passed, 2 skipped" in run_pytest("--sfpusim-arch", "blackhole")


def test_a_failure_is_explained(run_pytest, tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    output = run_pytest("--sfpusim-release", "2023-12")
    assert "1 failed, 3 passed" in output
    assert "formula" in output


def test_in_tt_metals_tree_its_helpers_are_used_and_its_conftest_is_not(run_pytest, tmp_path):
    (tmp_path / "tests/ttnn").mkdir(parents=True)
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --import-mode=importlib")
    (tmp_path / "tests/ttnn/conftest.py").write_text("raise RuntimeError('no card')")
    (tmp_path / "tests/ttnn/test_it.py").write_text(TESTS)
    (tmp_path / "tests/ttnn/utils_for_testing.py").write_text(
        "def assert_with_pcc(a, b, pcc):\n    assert False, 'own'"
    )
    output = run_pytest("--sfpusim", "tests/ttnn/test_it.py")
    assert "2 failed, 2 passed" in output
    assert "PASS (needs 0.999)" in output


def test_the_trace_fixture_records_then_holds_then_updates(run_pytest, tmp_path):
    source = "from sfpusim import ttnn\ndef test_it(sfpusim_trace):\n    sfpusim_trace(ttnn.ones((40, 40)) + {})\n"
    (tmp_path / "test_it.py").write_text(source.format(1))
    assert "1 passed" in run_pytest()
    assert (tmp_path / "traces/test_it/test_it.json").exists()
    assert "1 passed" in run_pytest()
    (tmp_path / "test_it.py").write_text(source.format(1.5))
    assert "1 failed" in run_pytest()
    assert "1 passed" in run_pytest("--sfpusim-update")
    assert "1 passed" in run_pytest()


TT_LIB_TEST = """
import numpy as np
import tt_lib as ttl
from tests.ttnn.utils_for_testing import assert_with_pcc

def test_logit(device):
    x = np.linspace(0, 0.99, 2048, dtype=np.float32).reshape(1, 2, 32, 32)
    dram = ttl.tensor.MemoryConfig(ttl.tensor.TensorMemoryLayout.INTERLEAVED, ttl.tensor.BufferType.DRAM)
    t = ttl.tensor.Tensor(x.reshape(-1).tolist(), x.shape, ttl.tensor.DataType.BFLOAT16, ttl.tensor.Layout.ROW_MAJOR)
    t = ttl.tensor.logit(t.to(ttl.tensor.Layout.TILE).to(device, dram), 0.140625, output_mem_config=dram).cpu()
    assert (t.layout(), t.shape()) == (ttl.tensor.Layout.TILE, [1, 2, 32, 32])
    y = t.to(ttl.tensor.Layout.ROW_MAJOR).to_torch()
    ttl.device.DeallocateBuffers(device)
    clamped = np.clip(x, 0.140625, 1 - 0.140625)
    assert_with_pcc(np.log(clamped / (1 - clamped)), y, 0.99)
"""


def test_a_test_of_2023_fails_before_the_fix_of_logit_and_passes_after(run_pytest, tmp_path):
    (tmp_path / "test_it.py").write_text(TT_LIB_TEST)
    output = run_pytest("--sfpusim-release", "2023-12")
    assert "1 failed" in output
    assert "formula" in output
    assert "1 passed" in run_pytest("--sfpusim-release", "2024-03")


def test_a_missing_trace_fails_under_ci(run_pytest, tmp_path, monkeypatch):
    (tmp_path / "test_it.py").write_text("def test_it(sfpusim_trace):\n    sfpusim_trace('log', shape=32)\n")
    monkeypatch.setenv("CI", "true")
    output = run_pytest()
    assert "1 failed" in output and "--sfpusim-update" in output and not (tmp_path / "traces").exists()
    assert "1 passed" in run_pytest("--sfpusim-update")
    assert "1 passed" in run_pytest()


STAND_INS = """
import numpy as np
import pytest
import ttnn
from models.common.utility_functions import comp_allclose

@pytest.mark.parametrize("limit", [0, 9])
def test_either_verdict(device, limit):
    assert ttnn.to_torch(ttnn.softplus(ttnn.from_torch(np.ones(4), ttnn.bfloat16, device=device))).max() < limit

def test_the_next_is_judged():
    assert callable(comp_allclose)
"""


def test_a_test_that_used_a_stand_in_is_skipped(run_pytest, tmp_path):
    (tmp_path / "test_it.py").write_text(STAND_INS)
    output = run_pytest("--sfpusim")
    assert "1 passed, 2 skipped" in output and "no kernel for softplus" in output
