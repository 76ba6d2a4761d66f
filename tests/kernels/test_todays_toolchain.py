"""SFPI 7 and the headers of ttnn 0.81.1, and ttnn's ops on the card."""

import os

import compute_api
import numpy as np
import pytest

pytestmark = pytest.mark.unsanitized

ARCHS = ["wormhole", "blackhole"]
SAMPLE = ["exp", "recip", "softplus", "rdiv", "rsub", "dropout", "int32_to_float32"]
# All of them take about twenty minutes.
CHECKED = list(compute_api.OPS) if os.environ.get("SFPUSIM_ALL_KERNELS") else SAMPLE


@pytest.fixture
def installed(ttnn_python):
    """The environment of someone whose python3 has ttnn."""
    return {"PATH": f"{ttnn_python.parent}:{os.environ['PATH']}", "TT_METAL_HOME": "", "SFPUSIM_STAND_INS": ""}


def saved_bits(sfpusim, *command, env, dtypes=("bfloat16", "bfloat16")):
    every = compute_api.operand(dtypes[0])
    np.save(sfpusim.folder / "every.npy", every.view(np.uint32) if dtypes[0] == "uint32" else every)
    command += ("--dtype", dtypes[0], "--output-dtype", dtypes[1])
    sfpusim("run", *command, "--input", "every.npy", "--output", "out.npy", status=(0, 1), env=env)
    result = np.load(sfpusim.folder / "out.npy")
    return result.view(np.uint32) if result.dtype.kind == "f" else result.astype(np.uint32)


@pytest.mark.parametrize("arch", ARCHS)
def test_a_call_of_the_compute_api_gives_the_cards_bits(sfpusim, ttnn_python, installed, arch):
    names = [name for name in CHECKED if arch == "blackhole" or name not in compute_api.BLACKHOLE_ONLY]
    sfpusim("card", "--arch", arch, "--", ttnn_python, compute_api.__file__, ".", *names, env=installed)
    for name in names:
        init, call = compute_api.OPS[name]
        command = ["--init", init, "--call", call, "--arch", arch, "--cores", 1]
        bits = saved_bits(sfpusim, *command, env=installed, dtypes=compute_api.dtypes_of(name))
        assert np.array_equal(bits, np.load(sfpusim.folder / f"{name}.npy")), name


def test_ttnns_own_op_gives_the_bits_of_its_kernel(sfpusim, installed):
    kernel = saved_bits(sfpusim, "--init", "recip_tile_init()", "--call", "recip_tile(0)", env=installed)
    assert np.array_equal(saved_bits(sfpusim, "recip", "--release", "ttnn", env=installed), kernel)
    assert kernel[128, 0] == 0xFF800000, "1 / -0 is -inf"


def test_an_op_with_only_a_stand_in_comes_from_ttnn(sfpusim, installed):
    found = sfpusim.json("sweep", "softplus", "--range", "-80:80", env=installed)
    assert (int(found["max_ulp_with_zeroed"]), found["versions"][0]["release"]) == (255, "ttnn 0.81.1")
    dated = sfpusim.json("sweep", "softplus", "--range", "-80:80", "--release", "2026-09", env=installed)
    assert dated["max_ulp"] <= 0.5


def test_a_comparison_has_the_cards_cycles_and_guesses_no_cause(sfpusim, installed):
    case = ["recip", "--input", "randint:1:200", "--shape", "256,256", "--arch", "wormhole", "--max-ulp", 0.1]
    found = sfpusim.json("compare", *case, "--release", "2025-06,ttnn", env=installed)
    library, ttnn = found["rows"]
    assert library["cause"] and ttnn["cause"] is None
    assert any("inside ttnn's op" in note for note in ttnn["notes"])
    # Each of the 64 tiles has a core, so the op is a kernel's one tile, with its start-up and its way from DRAM.
    assert library["cycles_per_tile"] / 2 < ttnn["cycles_per_tile"] < 10 * library["cycles_per_tile"]
    assert (ttnn["launches"], ttnn["cores"]) == (1, 72)
    assert "Times are not ranked" in found["conclusion"][-1]


def test_an_expression_runs_as_ttnns_ops(sfpusim, installed):
    operands = ["--input", "randint:0:8", "--input", "randint:0:8", "--shape", "3,40"]
    sfpusim(
        "run", "(k - x) * y + 2 * 3", "--param", "k=4", "--release", "ttnn", *operands, "--max-ulp", 0, env=installed
    )


def test_ttnns_softplus_overflows_in_float32(sfpusim, installed):
    command = ["softplus", "--release", "ttnn", "--dtype", "float32", "--input", "values:-1e7"]
    assert "Result    inf" in sfpusim("run", *command, status=(1,), env=installed).stdout
    found = sfpusim.json("explain", *command, "--no-remedies", env=installed)
    cause = found["causes"][0]
    assert (found["passed"], cause["op"], cause["kind"]) == (False, "ttnn.softplus", "range")
    assert "the exact 0 becomes inf" in cause["message"]
    # Past 2^22 the range reduction gives exp(x) the exponent 49 at line 90, and line 126 cubes it.
    assert "ckernel_sfpu_softplus.h:90" in cause["message"]
    assert cause["kernel_source"].endswith("(in ckernel_sfpu_softplus.h:126)")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["exp", "--python", "false"], "false has none"),
        (["exp", "--arch", "grayskull"], "--arch grayskull does not go with --release ttnn"),
        (["exp", "--raw"], "--raw does not go with --release ttnn"),
    ],
)
def test_what_ttnn_cannot_do_is_named(sfpusim, words, message):
    assert message in sfpusim.error("run", *words, "--release", "ttnn")


def test_a_call_for_the_pack_thread_is_refused(sfpusim, installed):
    call = ["--init", "exp_packthread_tile_init()", "--call", "exp_packthread_tile(0)"]
    assert "runs on the pack thread" in sfpusim.error("run", *call, env=installed)


def test_a_missing_file_for_a_call_of_the_api_gets_a_hint(sfpusim, installed):
    assert "the source is compute-api.h" in sfpusim.error("run", "api.h", "--call", "exp_tile(0)", env=installed)
    assert "compute-api.h" not in sfpusim.error("run", "absent.h", "--call", "mine()", env=installed)


def test_blackholes_reciprocal_header_needs_no_macro(sfpusim, installed):
    call = ["--init", "recip_init<false,false>()", "--call", "calculate_reciprocal<false,false,8>()"]
    checks = ["--golden", "1 / x", "--range", "0.01:100", "--max-ulp", 1]
    sfpusim("sweep", "ckernel_sfpu_recip.h", "--arch", "blackhole", *call, *checks, env=installed)


def test_a_function_that_calls_the_api_runs_once_for_a_tile(sfpusim, installed):
    text = '#include "api/compute/eltwise_unary/negative.h"\ninline void mine() { negative_tile(0); }\n'
    (sfpusim.folder / "k.h").write_text(text)
    call = ["--init", "negative_tile_init()", "--call", "mine()"]
    sfpusim("run", "k.h", *call, "--golden", "-x", "--input", "randint:1:9", "--max-ulp", 0, env=installed)


@pytest.mark.parametrize("statement", ["vInt z = shft(exman(t), exexp(t)); t = as<vFloat>(z);", "t = missing;"])
def test_the_users_mistake_comes_first(sfpusim, installed, statement):
    body = f"vFloat t = dst_reg[0];\n{statement}\ndst_reg[0] = t;"
    (sfpusim.folder / "k.h").write_text(f'#include "sfpi.h"\nusing namespace sfpi;\ninline void k() {{ {body} }}\n')
    first = sfpusim.error("run", "k.h", "--call", "k()", env=installed).splitlines()[1]
    assert first.startswith("k.h:4:")
    assert "error" in first


def test_todays_source_finds_the_ttnn_in_the_cache(sfpusim, data, ttnn_python):
    call = ["--init", "sp_init()", "--call", "sp()", "--golden", "softplus(x)", "--range", "-80:80"]
    sfpusim("sweep", data / "own-kernels/softplus_fast.h", *call, "--max-ulp", 1.09, env={"TT_METAL_HOME": ""})
