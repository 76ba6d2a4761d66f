"""The random ops, bit for bit, against NumPy models of their generators."""

import hashlib
import math
from fractions import Fraction

import numpy as np
import pytest
from tiles import bits, nearest_away, to_tiles, truncated

LANES = np.arange(32, dtype=np.uint32)
SHAPE, TILES, CORES, SEED = "160,32", [(0, 0, 3), (1, 3, 2)], 2, 77  # Each core's number, first tile and tiles.


def lfsr_draws(seed, count):
    """[draw, lane]. Lane L starts at the seed stepped 96 - 2L times."""
    states = [seed]
    for _ in range(96 + count):
        state = states[-1]
        states.append(state >> 1 | (~(state >> 31 ^ state >> 21 ^ state >> 1 ^ state) & 1) << 31)
    return np.uint32(states)[np.arange(count)[:, None] + 96 - 2 * LANES]


def in_dst_order(vectors):
    """Two vectors are the even and the odd columns of four rows."""
    return vectors.reshape(-1, 2, 32).transpose(0, 2, 1).reshape(-1, 1024)


def fractions_2025():
    draws = np.vstack([lfsr_draws(SEED + core, 32 * tiles) for core, _, tiles in TILES])
    return in_dst_order((draws & 0x7FFFFF) / 2**23)


def fractions_2026(arch):
    draws = np.vstack(
        [lfsr_draws((SEED + core + first * 0x9E3779B9) % 2**32, 36 * tiles) for core, first, tiles in TILES]
    )
    x = draws.reshape(-1, 9, 32)[:, :8].copy()
    salt = 2 * LANES - np.uint32(151) if arch == "wormhole" else 2 * LANES + np.uint32(407)
    for amount in (20, 5) if arch == "wormhole" else (14, 6):
        salt ^= salt << amount
    x += salt
    if arch == "wormhole":
        x ^= x >> 16
        x += x << 10
        x ^= x >> 6
        x += x << 13
        x ^= x >> 16
    else:
        x ^= x >> 8
        x ^= x >> 16
        x = x & np.uint32(0xFF800000) | (x * np.uint32(0x56594B)) & 0x7FFFFF
        x ^= x << 8
        x ^= x >> 14
    return in_dst_order(np.float64(np.float32(x & 0x7FFFFFFF)) / 2**31)


def threefry(first, second, key):
    """Threefry-2x32 with 13 rounds, under (key, 0)."""
    keys = [key, 0, key ^ 0x1BD11BDA]
    a, b = (first + key) % 2**32, second
    for i in range(13):
        rotation = [13, 15, 26, 6, 17, 29, 16, 24][i % 8]
        a = (a + b) % 2**32
        b = (b << rotation | b >> 32 - rotation) % 2**32 ^ a
        if i % 4 == 3:
            turn = i // 4 + 1
            a, b = (a + keys[turn % 3]) % 2**32, (b + keys[(turn + 1) % 3] + turn) % 2**32
    return a, b


@pytest.fixture
def draw(sfpusim, tmp_path):
    """The output's tiles. The kernels must raise no diagnostic."""

    def run(op, *options, shape=SHAPE, cores=CORES, **params):
        given = [word for name, value in params.items() for word in ("--param", f"{name}={value}")]
        common = ["--shape", shape, "--cores", cores, "--seed", SEED, "--output", "out.npy"]
        assert sfpusim.json("run", op, *common, *options, *given)["diagnostics"] == []
        return to_tiles(np.load(tmp_path / "out.npy"))

    return run


def test_the_models_give_published_values():
    assert list(lfsr_draws(1, 2)[:, 0]) == [0x8B9E613D, 0xC5CF309E]
    assert threefry(0, 0, 0) == (0x9D1C5EC6, 0x8BD50731)  # Random123's known answer.


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_uniform_and_rand_of_2025(draw, arch):
    # At 100 the 1e-6 vanishes, and with a scale of 128 the multiply is exact.
    wide = np.float32(fractions_2025() * 128 - 28)
    options = ["--arch", arch, "--release", "2025-09"]
    np.testing.assert_array_equal(draw("uniform", *options, "--dtype", "fp32", low=-28, high=100), wide)
    np.testing.assert_array_equal(draw("uniform", *options, low=-28, high=100), truncated(wide))
    np.testing.assert_array_equal(draw("rand", *options, low=-28, high=100), nearest_away(wide))
    np.testing.assert_array_equal(draw("rand", *options, "--dtype", "int32", low=-28, high=100), np.trunc(wide))
    scale = np.float64(np.float32(1) - np.float32(1e-6))
    np.testing.assert_array_equal(draw("uniform", *options, "--dtype", "fp32"), np.float32(fractions_2025() * scale))


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
@pytest.mark.parametrize("op", ["uniform", "rand"])
def test_2026_draws_from_the_closed_range(draw, arch, op):
    u = fractions_2026(arch)
    np.testing.assert_array_equal(draw(op, "--arch", arch, "--dtype", "fp32"), np.float32(u * (1 - 2**-24)))
    np.testing.assert_array_equal(draw(op, "--arch", arch, low=32.1, high=33), nearest_away(32.25 + u / 2))
    tiny = draw(op, "--arch", arch, "--dtype", "fp32", high=2.0**-100 * (1 + 2**-23))
    np.testing.assert_array_equal(tiny, np.float32(u * 2.0**-100))


@pytest.mark.parametrize("release", ["2025-06", "2026-08"])
def test_seed_zero_stands_for_the_clock_and_gives_cores_streams_of_their_own(sfpusim, release):
    # Taken literally, it would start many cores a single step of the shift register apart.
    report = sfpusim.json("rng", "uniform", "--release", release, "--seed", 0, "--samples", 2**18)
    assert "repeated-cores" not in {cause["kind"] for cause in report["causes"]}


def test_bernoulli(draw, tmp_path):
    np.testing.assert_array_equal(draw("bernoulli", "--release", "2025-06", p=0.25), fractions_2025() <= 0.25)
    # Probabilities equal to the draws tell <= from <.
    for release, u, expected in [("2025-06", fractions_2025(), 1), ("2026-08", fractions_2026("wormhole"), 0)]:
        chances = np.float32(u if expected else u * (1 - 2**-24))
        np.save(tmp_path / "p.npy", chances.reshape(-1, 2, 2, 16, 16).transpose(0, 1, 3, 2, 4).reshape(-1, 32))
        assert (draw("bernoulli", "--release", release, "--input", "p.npy", "--dtype", "fp32") == expected).all()


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_dropout_applies_one_mask_on_every_core(draw, arch):
    draws = in_dst_order(np.vstack([lfsr_draws(SEED, 32 * tiles) for _, _, tiles in TILES]))
    expected = np.where(draws & 0x7FFFFFFF <= int(0.25 * (2**31 - 1)), 0, truncated(5 / 0.75))
    np.testing.assert_array_equal(draw("dropout", "--arch", arch, "--input", "linspace:5:5", p=0.25), expected)


# SHA-256 of the outputs of tt-metal 0.59's compiled kernels on ttsim, for 64 tiles on one core with seed 12345.
@pytest.mark.parametrize(
    ("op", "arch", "width", "digest"),
    [
        ("rand_tile", "wormhole", 32, "5fe89f435c52ce02477ffead44441560061a3141563de0d6fe781f01533f4137"),
        ("dropout(x, p=0.25)", "wormhole", 16, "585550ad4956a31d86926ea07d6c592b0875e45bc335dca2165b0497efd51f96"),
        ("dropout(x, p=0.25)", "wormhole", 32, "42b5d1abe9eb89bc6ff3d4cf6f158972f2e3b67ddc9ab192dfab0cc3ba088d44"),
        ("dropout(x, p=0.25)", "blackhole", 16, "16a3e1e9e93eec9d53a62e84e215a05217df11acba5369235ec51d4f83399ac7"),
        ("dropout(x, p=0.25)", "blackhole", 32, "a393d2eec27b3427ea5f7d53a3c4267512feb87ee7289d6fce08292b340c90b6"),
        ("tiled_prod", "wormhole", 16, "45141bece391aaf1d4508b1d98c60bafcb3cb410567bdee3224b6bfbd80d60d2"),
        ("tiled_prod", "wormhole", 32, "debc01d0e50fd72c7bb591e9e5d64977a8fc7cc4dc3375e6ceb39a2e0e32ba76"),
    ],
)
def test_the_kernels_are_twins_of_upstreams(sfpusim, tmp_path, op, arch, width, digest):
    i = np.arange(65536, dtype=np.uint32)
    np.save(tmp_path / "in.npy", np.uint16(i) if width == 16 else i << 16 | np.where(i % 128, i * 40503 & 0xFFFF, 0))
    options = ["--arch", arch, "--release", "2025-06", "--raw", "--cores", 1, "--seed", 12345]
    sfpusim("run", op, *options, "--input", "in.npy", "--output", "out.npy", status=(0, 1))
    assert hashlib.sha256(np.load(tmp_path / "out.npy").tobytes()).hexdigest() == digest


def exact_fractions():
    """The two words of each element of one tile as a number in [0, 1), to 62 bits."""
    words = [threefry(vector, 2 * lane, SEED) for vector in range(32) for lane in range(32)]
    return in_dst_order(np.array([Fraction((a >> 1 << 31) + (b >> 1), 2**62) for a, b in words]))[0]


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
@pytest.mark.parametrize(("low", "high"), [(3, 7), (1.1, 1.7), (-5.3, -2.1), (2.0**127, 2.0**127 * 1.9)])
def test_uniform_exact_is_the_floor_of_the_exact_value(draw, arch, low, high):
    low, high = (Fraction(float(np.float32(end))) for end in (low, high))
    output = draw("uniform_exact", "--arch", arch, "--dtype", "fp32", shape="32,32", low=float(low), high=float(high))
    for value, u in zip(output[0], exact_fractions(), strict=True):
        assert float(value) <= low + u * (high - low) < float(np.nextafter(value, np.float32(np.inf)))


@pytest.mark.parametrize(("low", "high"), [(-(10**9), 10**9 + 7), (5, 10**6)])
def test_uniform_exact_scales_integers_exactly(draw, low, high):
    output = draw("uniform_exact", "--dtype", "int32", shape="32,32", low=low, high=high)
    assert list(output[0]) == [low + math.floor(u * (high - low)) for u in exact_fractions()]


def test_uniform_exact_does_not_depend_on_the_cores_or_the_chip(draw):
    np.testing.assert_array_equal(draw("uniform_exact", cores=1), draw("uniform_exact", "--arch", "bh", cores=4))


@pytest.mark.parametrize("arch", ["grayskull", "wormhole", "blackhole"])
@pytest.mark.parametrize(
    ("low", "high", "word"),
    [
        (32.75, 33, 0x4203),
        (32.5, 32.75, 0x4202),
        (-33, -32.75, 0xC204),
        (-32.75, -32.5, 0xC203),
        (-(2.0**-126), 0, 0x8080),
        (0, 2.0**-126, 0),
    ],
)
def test_uniform_exact_gives_the_only_value_of_an_interval(draw, arch, low, high, word):
    assert (bits(draw("uniform_exact", "--arch", arch, low=low, high=high)) == word << 16).all()


@pytest.mark.parametrize("arch", ["grayskull", "wormhole", "blackhole"])
@pytest.mark.parametrize("op", ["uniform", "rand", "uniform_exact", "bernoulli", "dropout"])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2)])
def test_scalars_and_empty_shapes(sfpusim, arch, op, shape):
    report = sfpusim.json("rng", op, "--arch", arch, "--shape", ",".join(map(str, shape)) or "scalar")
    assert report["passed"] and report["shape"] == list(shape) and report["samples"] == math.prod(shape)
    own = any("this project's own" in version["note"] for version in report["versions"])
    assert own == (arch == "grayskull" or op == "uniform_exact")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("uniform_exact --param low=32.8 --param high=33", "no value"),
        ("uniform --param low=32.8 --param high=33", "no value"),
        ("uniform --param low=2", "below high"),
        ("uniform_exact --param high=inf", "finite"),
        ("uniform_exact --dtype int32 --param high=3e9", "range of the dtype"),
        ("uniform_exact --arch grayskull --dtype float32", "grayskull"),
        ("uniform --dtype int32", "uniform_exact"),
        ("dropout --param p=2", "from 0 to 1"),
        ("bernoulli --param p=-1", "from 0 to 1"),
        ("bernoulli(0.3)", "as p"),
    ],
)
def test_refusals(sfpusim, words, message):
    assert message in sfpusim.error("run", *words.split()).lower()


def test_the_manuals_table_of_cycles_is_current(sfpusim, root):
    columns = [(arch, dtype) for arch in ("wh", "bh") for dtype in ("bf16", "fp32", "int32")] + [("gs", "bf16")]
    text = (root / "docs" / "random.md").read_text()
    rows = text[text.index("| | Wormhole: bfloat16") :].split("\n\n")[0].splitlines()[2:]
    assert len(rows) == 4
    for row in rows:
        label, *cells = (cell.strip() for cell in row.strip("|").split("|"))
        op = [label.split("`")[1], "--release", label.partition(", ")[2] or "newest", "--shape", "32,32"]
        for (arch, dtype), cell in zip(columns, cells, strict=True):
            if cell:
                ends = ["--param", "low=5", "--param", "high=24"] if dtype == "int32" else []
                cycles = sfpusim.json("run", *op, "--arch", arch, "--dtype", dtype, *ends)["cycles_per_tile"]
                assert cycles == pytest.approx(int(cell.replace(",", "")), rel=0.03), (label, arch, dtype)
