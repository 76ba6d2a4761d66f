"""Values that users reported from cards. Each test is named for its tt-metal issue; test_logit_report.py has 4405."""

from math import inf, nan

import numpy as np
import pytest
from device import exact_text, outputs


def test_25217_log_of_a_negative_is_a_number(sfpusim):
    x = [1.4609, 0.2910, 0.9609, 1.5703, 0.4941, -1.5156, -0.25, 0.5742, 0.3262, -0.5664]
    card = [0.3730, -1.2344, -0.0527, 0.4434, -0.7148, -6.625, -5.75, -0.5547, -1.1172, -5.5938]
    assert outputs(sfpusim, "log", x, options="--release 2025-07") == pytest.approx(card, abs=5.1e-5)


@pytest.mark.parametrize(("op", "release"), [("mul", "2024-09"), ("mul_tiles", "2024-09"), ("mul", "newest")])
@pytest.mark.parametrize(("fidelity", "card"), [("hifi2", 10.4375), ("hifi4", 10.5)])
def test_12923_more_fidelity_is_further_off(sfpusim, op, release, fidelity, card):
    assert outputs(sfpusim, op, [1.3125], [7.96875], options=f"--release {release} --fidelity {fidelity}") == [card]


@pytest.mark.parametrize("release", ["2025-12", "newest"])
def test_34664_add_rounds_twice(sfpusim, release):
    y = [0.00341796875, 0.003448486328, 0.00373840332, 0.01129150391, 0.01953125]
    card = [1.0078125, 1.0078125, 1.0078125, 1.015625, 1.0234375]
    assert outputs(sfpusim, "add", [1] * 5, y, options=f"--release {release}").tolist() == card


@pytest.mark.parametrize(("release", "card"), [("2024-11", 1), ("newest", 0.9996982813)])
def test_14825_float32_subtract_is_narrowed_until_it_leaves_the_fpu(sfpusim, release, card):
    got = outputs(sfpusim, "subtract", [1], [0.00030171126], options=f"--dtype float32 --release {release}")
    assert exact_text(got) == exact_text([card])


def test_14672_a_zero_wipes_out_its_block(sfpusim):
    got = outputs(sfpusim, "reciprocal", [0] + [2] * 31, options="--dtype bfloat8_b --release 2024-11")
    assert got.tolist() == [1.7014118346046923e38] + [0] * 15 + [0.5] * 16


@pytest.mark.parametrize("release", ["2026-08", "newest"])
@pytest.mark.parametrize(("op", "y", "card"), [("add", -inf, 0), ("multiply", 0, 0), ("divide", inf, inf)])
def test_52141_bfloat16_has_no_nan_where_float32_does(sfpusim, release, op, y, card):
    options = f"--arch blackhole --release {release}"
    assert exact_text(outputs(sfpusim, op, [inf], [y], options=options)) == exact_text([card])
    assert np.isnan(outputs(sfpusim, op, [inf], [y], options=f"{options} --dtype float32"))


@pytest.mark.parametrize("release", ["2026-07", "newest"])
@pytest.mark.parametrize("op", ["neg", "abs", "identity", "to_layout"])
def test_51557_a_nan_comes_back_infinite(sfpusim, op, release):
    assert np.isinf(outputs(sfpusim, op, [nan], options=f"--arch blackhole --release {release}"))


@pytest.mark.parametrize("release", ["2026-09", "newest"])
def test_55797_the_reciprocals_correction_underflows(sfpusim, release):
    got = outputs(sfpusim, "reciprocal", [6.905755e35], options=f"--arch blackhole --dtype float32 --release {release}")
    assert exact_text(got) == exact_text([1.4399806e-36])


@pytest.mark.parametrize(("release", "card"), [("2025-10", 129), ("newest", 128)])
def test_30147_typecast_breaks_ties_away_until_it_is_mended(sfpusim, release, card):
    options = f"--dtype float32 --output-dtype bfloat16 --release {release}"
    assert outputs(sfpusim, "typecast", [128.5], options=options) == [card]


def test_2904_relu_min_on_grayskull(sfpusim):
    """The test drew uniform_(-100, 100) with PyTorch's generator, and the host truncated it to bfloat16."""
    words = np.random.RandomState(895795).randint(0, 2**32, (1, 10, 192, 160), dtype=np.uint32)
    x = ((words % 2**24) / 2**24 * 200 - 100).astype(np.float32)
    np.save(sfpusim.folder / "x.npy", (x.view(np.uint32) & 0xFFFF0000).view(np.float32))
    np.save(sfpusim.folder / "golden.npy", np.maximum(x, 99))
    options = "--arch grayskull --param lower_limit=99 --input x.npy --golden golden.npy"
    report = sfpusim.json("run", "relu_min", *options.split())
    card = (0.49987030029296875, 0.0050481162033975124, 0.9176552370023291)
    assert (report["max_atol"], report["max_rtol"], report["pcc"]) == pytest.approx(card, abs=1e-9)
