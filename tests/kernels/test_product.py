"""prod against a NumPy model of the FPU chain and the last stages, and against exact rational arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from tiles import nearest_away, nearest_even, to_tiles, truncated

OLDER = [("grayskull", "2024-03"), ("wormhole", "2024-03"), ("wormhole", "2025-06"), ("blackhole", "2025-06")]
CURRENT = [("wormhole", "2026-07"), ("blackhole", "2026-07")]
PHASES = [(0x7C0, 0x7F0, 0), (0x03E, 0x7F0, 5), (0x7C0, 0x00F, 7), (0x03E, 0x00F, 12)]


def exponent(values):
    return np.where(values == 0, -1000, np.frexp(values)[1] - 1)


def elwmul(a, b, wide=False, phases=4):
    """SrcA x SrcB for positive values in the normal range, for which every tie goes up."""

    def rounded(values, place):
        return np.floor(values / 2.0**place + 0.5) * 2.0**place

    a, b = np.float64(a), np.float64(b)
    scale = exponent(a) + exponent(b)
    sig_a, sig_b = (np.floor(v / 2.0 ** (exponent(v) - 10)).astype(int) for v in (a, b))
    dst = np.zeros_like(a)
    for mask_a, mask_b, drop in PHASES[:phases]:
        top = np.maximum(scale - drop, exponent(dst))
        parts = [rounded(part, top - 23) for part in ((sig_a & mask_a) * (sig_b & mask_b) * 2.0 ** (scale - 20), dst)]
        total = sum(parts if wide else [rounded(part, top - 10) for part in parts])
        dst = rounded(total, exponent(total) - (23 if wide else 7))
    return np.float32(dst)


def packed_chain(rows, start, wide=False):
    for row in rows:
        start = elwmul(row, start, wide)
    return start


def chain_in_dest(rows, wide, phases, kept_bits):
    product = rows[0]
    for row in rows[1:]:
        product = elwmul(truncated(product, kept_bits), row, wide, phases)
    return product


def fold(values, convert):
    product = np.float32(1)
    for value in values:
        product = convert(product * value)
    return product


def near_one(shape, spread=0.1, seed=1):
    return nearest_even(np.random.default_rng(seed).uniform(1 - spread, 1 + spread, shape))


@pytest.fixture
def prod(sfpusim, tmp_path):
    """Gives the output, and the report."""

    def run(values, *options, op="prod", command="run"):
        np.save(tmp_path / "in.npy", np.asarray(values, np.float32))
        if command == "explain":
            return sfpusim.json("explain", op, "--input", "in.npy", *options)
        report = sfpusim.json("run", op, "--input", "in.npy", "--output", "out.npy", *options)
        return np.load(tmp_path / "out.npy"), report

    return run


def test_the_model_gives_the_product_measured_on_wormhole():
    assert elwmul(1.3125, 7.96875) == 10.5  # tt-metal issue 12923


@pytest.mark.parametrize(("arch", "release"), OLDER)
@pytest.mark.parametrize("dim", [0, 1, 2, -1])
def test_the_older_chain_starts_from_one_with_the_input_in_src_a(prod, arch, release, dim):
    x = near_one((3, 5, 34, 37), 0.4)
    rows = np.moveaxis(x, dim, 0)
    output, report = prod(x, "--arch", arch, "--release", release, "--param", f"dim={dim}")
    np.testing.assert_array_equal(output, packed_chain(rows, np.ones_like(rows[0])))
    assert [check["name"] for check in report["checks"]] == ["tosa"]


@pytest.mark.parametrize(("arch", "release"), CURRENT)
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_the_current_chain_keeps_the_product_in_src_a(prod, arch, release, dtype):
    x = near_one((9, 33, 20), 0.4)
    wide = dtype == "float32"
    output, _ = prod(x, "--arch", arch, "--release", release, "--param", "dim=0", "--dtype", dtype)
    np.testing.assert_array_equal(output, chain_in_dest(x, wide, 3 if wide and arch == "wormhole" else 4, 10))


def test_32_bit_accumulation_rounds_to_bfloat16_once(prod):
    x = near_one((12, 4, 40), 0.4)
    output, report = prod(x, "--release", "2025-06", "--param", "dim=0", "--fp32-dest")
    np.testing.assert_array_equal(output, nearest_away(packed_chain(x, np.ones_like(x[0]), wide=True)))
    assert "what-if" in report["versions"][0]["note"]


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_all_dimensions_end_in_a_fold_on_the_host(prod, arch):
    x = near_one((2, 40, 50), 0.05)
    tiles = to_tiles(x)
    output, _ = prod(x, "--arch", arch, "--release", "2025-06")
    assert output == fold(packed_chain(tiles[1:], tiles[0]), truncated)
    output, _ = prod(x, "--arch", arch, "--release", "2026-07")
    assert output == fold(nearest_away(chain_in_dest(tiles, True, 3 if arch == "wormhole" else 4, 7)), nearest_even)


@pytest.mark.parametrize("arch", ["grayskull", "wormhole"])
def test_2024_runs_a_product_down_each_lane_and_reads_it_as_row_major(prod, arch):
    x = near_one((64, 32))
    tiles = to_tiles(x)
    tile = elwmul(tiles[1], tiles[0])
    if arch == "grayskull":
        vectors, register_bits = np.arange(1024).reshape(16, 64), 10
    else:
        vectors, register_bits = np.arange(1024).reshape(16, 32, 2).transpose(0, 2, 1).reshape(32, 32), 23
    per_face = len(vectors) // 4
    for face in range(4):
        running = np.float32(1)
        for at in vectors[face * per_face : (face + 1) * per_face + 1]:
            running = truncated(running * tile[at], register_bits)
            tile[at] = truncated(running)
    matrix = tile.reshape(32, 32)
    read = matrix[-2:] if arch == "grayskull" else matrix[-4:, 17::2]
    output, report = prod(x, "--arch", arch, "--release", "2024-03")
    assert output == fold(read.ravel(), truncated)
    assert {diagnostic["kind"] for diagnostic in report["diagnostics"]} == {"out-of-tile"}


def test_three_values_fail_the_bound_in_2025(prod):
    x = [1.4296875, 1.7265625, 1.6796875]
    output, report = prod(x, "--release", "2025-06")
    assert output == 4.09375
    assert not report["passed"]
    used = (1 - 4.09375 / math.prod(x)) / ((1 + 2**-8) ** 3 - 1)
    assert report["checks"][0]["value"] == pytest.approx(used)
    assert prod(x, "--release", "2026-07")[1]["passed"]


def test_1024_values_near_one_lose_most_of_their_product_and_pass(prod):
    x = near_one((32, 32))
    output, report = prod(x, "--release", "2025-06")
    assert 0.05 < output / np.prod(np.float64(x)) < 0.1
    assert report["passed"]
    assert "zero and the wrong sign" in report["warnings"][0]
    explanation = prod(x, "--release", "2025-06", command="explain")
    cause = explanation["causes"][0]
    assert (cause["kind"], cause["site"]) == ("pack-rounding", "prod/host_fold")
    assert "truncating" in cause["message"] and "float32" in cause["message"]
    wide, _ = prod(x, "--release", "2025-06", "--fp32-dest")
    assert wide == nearest_even(fold(to_tiles(x)[0], np.float32))


@pytest.mark.parametrize(
    ("values", "options", "kind", "words"),
    [
        ([[1e30], [1e20], [1e-30]], ["--param", "dim=0"], "range", "overflows in 1 of 1 chains, first at step 2"),
        ([[2], [1e-30], [1e-20], [1e30]], ["--param", "dim=0"], "range", "zero in 1 of 1 chains, first at step 3"),
        ([2, 1e30, 1e20, 1e-30], [], "range", "overflows at step 3"),
        ([[np.inf], [0.25]], ["--param", "dim=0"], "special-value", "IEEE"),
        ([2, 3], ["--release", "2025-06", "--param", "padding=0"], "padding", "1022 elements"),
        (near_one((32, 32), 0.4), ["--release", "2024-03"], "formula", "16 of the 32"),
        (near_one((64, 64), 0.4), ["--param", "dim=0"], "fpu-rounding", "64 steps|63 steps|62 steps"),
        (near_one((8, 64), 0.4), ["--param", "dim=0", "--fidelity", "lofi"], "fidelity", "compounds"),
        (np.full((200, 2), 1.003), ["--param", "dim=0"], "input-rounding", ""),
    ],
)
def test_explain_names_the_stage(prod, values, options, kind, words):
    cause = prod(values, *options, command="explain")["causes"][0]
    assert cause["kind"] == kind
    assert any(phrase in cause["message"] for phrase in words.split("|"))


def test_a_correctly_rounded_fold_is_a_remedy(prod):
    remedies = prod([1.4296875, 1.7265625, 1.6796875], "--release", "2025-06", command="explain")["remedies"]
    assert {"--fp32-dest", "host_fold correctly rounded"} <= {
        remedy["change"] for remedy in remedies if remedy["passed"]
    }


def test_the_current_release_overwrites_the_padding(prod):
    assert prod([2, 3], "--param", "padding=0")[0] == 6
    assert prod([2, 3], op="prod(mul(x, 2))")[0] == 24


def test_the_reference_neither_overflows_nor_rounds(prod):
    x = np.float32([2.0**120] * 20 + list(near_one(5000)) + [2.0**-120] * 20)
    exact = math.prod(Fraction(float(value)) for value in x)
    _, report = prod(x, "--release", "2025-06", "--param", "padding=0")
    assert report["max_atol"] == float(exact)  # The device gives 0.


def test_the_bound_is_held_against_the_inputs_as_uploaded(prod):
    _, report = prod(np.full((8, 1), 1.0038), "--param", "dim=0")
    assert report["checks"][0]["value"] == 0
    assert report["max_rtol"] > 0.02


@pytest.mark.parametrize(("arch", "release"), OLDER + CURRENT)
@pytest.mark.parametrize(
    ("shape", "dim"), [((), None), ((), 0), ((0,), None), ((3, 0), 1), ((3, 0), 0), ((0, 4), None), ((5,), -1)]
)
def test_scalars_and_empty_shapes(prod, arch, release, shape, dim):
    x = np.full(shape, 1 if release == "2024-03" and dim is None else -2)
    options = [] if dim is None else ["--param", f"dim={dim}"]
    output, report = prod(x, "--arch", arch, "--release", release, *options)
    expected = np.prod(x, axis=dim)
    assert output.shape == expected.shape and (output == expected).all() and report["passed"]


@pytest.mark.parametrize(("dim", "shape"), [(None, (1, 1, 1)), (-2, (2, 1, 4))])
def test_keepdim(prod, dim, shape):
    options = [] if dim is None else ["--param", f"dim={dim}"]
    assert prod(np.ones((2, 3, 4)), "--param", "keepdim=1", *options)[0].shape == shape


def test_a_product_inside_an_expression(prod):
    x = np.arange(12).reshape(2, 6)
    output, report = prod(x, op="prod(add(x, 1), dim=0)")
    np.testing.assert_array_equal(output, np.prod(x + 1, axis=0))
    assert "n = 2" in report["checks"][0]["message"]
    assert prod(x + 1, op="sqrt(prod(x, dim=1))")[1]["checks"][0]["name"] == "pcc"


@pytest.mark.parametrize("dim", [0, 1, None])
def test_block_floats(prod, dim):
    x = np.random.default_rng(1).choice([1, 2], (4, 5), p=[0.8, 0.2])
    options = [] if dim is None else ["--param", f"dim={dim}"]
    np.testing.assert_array_equal(prod(x, "--dtype", "bfloat8_b", *options)[0], np.prod(x, axis=dim))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--param", "dim=2"], "choose from -2 to 1"),
        (["--param", "dim=0.5"], "not a dimension"),
        (["--shape", "4", "--param", "dim=1"], "choose from -1 to 0"),
        (["--dtype", "int32"], "floats"),
        (["--arch", "grayskull", "--fp32-dest"], "grayskull"),
        (["--release", "2025-06", "--dtype", "bfloat8_b"], "block floats"),
    ],
)
def test_refusals(sfpusim, options, words):
    assert words in sfpusim.error("run", "prod", *options).lower()


@pytest.mark.parametrize(
    ("op", "options", "passed", "rule"),
    [
        ("abs", [], True, "EXACT"),
        ("mul", [], True, "ULP"),
        ("mul", ["--release", "2025-06"], False, "ULP"),
        ("exp", ["--input", "uniform:-5:5"], True, "ABS_ERROR"),
        ("log", ["--release", "2023-12", "--input", "uniform:0.5:2"], False, "ABS_ERROR"),
    ],
)
def test_tosa_has_rules_for_single_operators(sfpusim, op, options, passed, rule):
    (check,) = sfpusim.json("run", op, "--tosa", "--shape", "64,64", *options)["checks"]
    assert check["passed"] == passed and rule in check["message"]


def test_tosa_has_no_rule_for_a_formula(sfpusim):
    assert "--max-ulp" in sfpusim.error("run", "exp(x) + 1", "--tosa")
