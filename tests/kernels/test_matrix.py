"""matmul and sum on the matrix unit: against ttnn on ttsim, exact arithmetic, and each stage's own effect."""

import numpy as np
import pytest

CHIPS = ["grayskull", "wormhole", "blackhole"]
AS_IN_TTNN = {
    "matmul_hifi2_16": ("matmul", "ab"),
    "matmul_hifi4_32": ("matmul(x, y, fidelity=hifi4, fp32_dest=true)", "ab"),
    "rows_default": ("sum(x, dim=-1)", "s"),
    "columns_default": ("sum(x, dim=-2)", "s"),
    "rows_hifi4_16": ("sum(x, dim=-1, fidelity=hifi4, fp32_dest=false)", "s"),
    "columns_hifi4_16": ("sum(x, dim=-2, fidelity=hifi4, fp32_dest=false)", "s"),
}
LONG = ["matmul", "--shape", "32,4096", "--shape", "4096,32", "--input", "uniform:0:1", "--input", "uniform:0:1"]


def inputs(sfpusim, *arrays):
    for i, array in enumerate(arrays):
        np.save(sfpusim.folder / f"{i}.npy", np.asarray(array, np.float32))
    return [word for i in range(len(arrays)) for word in ("--input", f"{i}.npy")]


def result(sfpusim, op, arrays, *options):
    sfpusim("run", op, *inputs(sfpusim, *arrays), *options, "--output", "out.npy", status=(0, 1))
    return np.load(sfpusim.folder / "out.npy")


def test_the_bits_are_those_of_ttnn(sfpusim, data):
    stored = {k: (v.astype(np.uint32) << 16).view(np.float32) for k, v in np.load(data / "matrix/ttnn.npz").items()}
    cases = [key for key in stored if "." in key]
    assert len(cases) == 10
    for key in cases:
        arch, name = key.split(".")
        op, operands = AS_IN_TTNN[name]
        got = result(sfpusim, op, [stored[each] for each in operands], "--arch", arch)
        assert got.tobytes() == stored[key].tobytes(), key


@pytest.mark.parametrize("seed", range(6))
def test_small_whole_numbers_are_exact_at_any_shape(sfpusim, seed):
    random = np.random.default_rng(seed)
    m, k, n = random.integers(1, 80, 3)
    x, y = random.integers(-1, 2, (2, m, k)), random.integers(-1, 2, (2, k, n)[seed % 2 :])
    options = ["--arch", CHIPS[seed % 3], "--fidelity", ["lofi", "hifi3"][seed % 2]]
    assert np.array_equal(result(sfpusim, "matmul", [x, y], *options), x @ y)
    for dim in (0, 1, 2, None):
        got = result(sfpusim, "sum", [x], *options, "--param", f"dim={dim}", "--param", "keepdim=1")
        assert np.array_equal(got, x.sum(dim, keepdims=True))


@pytest.mark.parametrize("arch", CHIPS[1:])
@pytest.mark.parametrize("dtype", ["float32", "bfloat8_b", "bfloat4_b"])
def test_a_product_with_the_identity_passes_every_dtype_through(sfpusim, arch, dtype):
    x = np.random.default_rng(0).integers(-7, 8, (40, 40))
    assert np.array_equal(result(sfpusim, "matmul", [x, np.eye(40)], "--arch", arch, "--dtype", dtype), x)


def test_a_sum_of_ones_stalls_in_16_bits_and_not_in_32(sfpusim):
    # Each instruction adds 16, which from 8192 on is less than half of bfloat16's last place.
    for arch in CHIPS:
        case = ["sum", "--input", "uniform:1:1", "--shape", "1,16384", "--param", "dim=-1", "--arch", arch]
        narrow, wide = sfpusim.json("compare", *case, "--dst-bits", "16,32")["rows"]
        assert (narrow["max_atol"], narrow["cause"], wide["max_atol"]) == (8192, "accumulation", 0)


@pytest.mark.parametrize(
    ("case", "kind", "remedy"),
    [
        ([*LONG, "--fidelity", "hifi4", "--max-ulp", "1"], "accumulation", "--fp32-dest"),
        ([*LONG, "--fidelity", "lofi", "--fp32-dest", "--max-ulp", "1"], "fidelity", "--fidelity hifi4"),
    ],
)
def test_the_cause_is_named_and_its_remedy_passes(sfpusim, case, kind, remedy):
    found = sfpusim.json("explain", *case)
    assert (found["passed"], found["causes"][0]["kind"]) == (False, kind)
    assert found["causes"][0]["share"] > 0.9
    assert remedy in [each["change"] for each in found["remedies"] if each["passed"]]


def test_a_wide_dst_still_loses_small_products_beside_large_ones(sfpusim):
    x, y = [[1024, 0.25, 0.25, 0.25, 0.25, -1024, 0, 0, 0.25]], np.ones((9, 1))
    assert result(sfpusim, "matmul", [x, y], "--fp32-dest").item() == 0.25
    assert (
        sfpusim.json("explain", "matmul", *inputs(sfpusim, x, y), "--fp32-dest")["causes"][0]["kind"] == "fpu-rounding"
    )


def test_wormholes_erratum_is_its_own_cause(sfpusim):
    # Three instructions leave -1, -(1 + 2^-23), and then that plus 1.
    x = np.zeros((1, 48))
    x[0, ::16] = -1, -(2.0**-23), 1
    case = ["matmul", [x, np.ones((48, 1))], "--fp32-dest", "--fidelity", "lofi", "--arch"]
    assert [result(sfpusim, *case, arch).item() for arch in CHIPS] == [-(2.0**-23), -16, -(2.0**-23)]
    found = sfpusim.json("explain", "matmul", *inputs(sfpusim, *case[1]), *case[2:], "wormhole")
    assert found["causes"][0]["kind"] == "erratum"


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (["matmul", "--shape", "32,64"], "M,K and K,N"),
        (["matmul", "--shape", "2,8,8", "--shape", "3,8,8"], "one for each"),
        (["matmul", "--arch", "gs", "--dtype", "float32"], "float32"),
        (["sum", "--dtype", "int32"], "int32"),
        (["sum", "--param", "dim=2"], "dim"),
        (["log", "--golden", "matmul(x)"], "two tensors"),
    ],
)
def test_refusals(sfpusim, case, message):
    assert message in sfpusim.error("run", *case)
