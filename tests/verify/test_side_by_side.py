"""Several kernels in one sweep or comparison, and where a kernel's cycles go."""

import numpy as np
import pytest

# exp(x) by TERMS terms of its series, and the same after a detour that changes no bit.
SERIES = """#include "sfpi.h"
template <bool detour> inline void series() {
  for (int row = 0; row < 8; row++) {
    sfpi::vFloat x = sfpi::dst_reg[0], sum = 1.0f;
#pragma GCC unroll 8
    for (int k = TERMS - 1; k > 0; k--) sum = sum * x * (1.0f / k) + 1.0f;
    if (detour) sum = sfpi::abs(sum);
    sfpi::dst_reg[0] = sum;
    sfpi::dst_reg++;
  }
}
"""
KERNELS = ["k.h", "--call", "series<false>()", "--call", "series<true>()", "-D", "TERMS=2,4", "--golden", "exp(x)"]
LABELS = [f"series<{detour}>() TERMS={terms}" for detour in ("false", "true") for terms in (2, 4)]


@pytest.fixture
def series(sfpusim, toolchain):
    (sfpusim.folder / "k.h").write_text(SERIES)


def test_each_call_and_macro_is_a_row_and_the_slower_twins_are_not_best(sfpusim, series):
    rows = sfpusim.json("sweep", *KERNELS, "--range", "0.25:1", "--html", "page.html")["sweeps"]
    assert [(row["label"], row["best_trade_off"]) for row in rows] == list(
        zip(LABELS, [True, True, False, False], strict=True)
    )
    # At x = 1, two terms give 2, and bfloat16's spacing at e is 2^-6.
    assert rows[0]["max_ulp"] == pytest.approx((np.e - 2) * 64, abs=1e-4)
    page = (sfpusim.folder / "page.html").read_text()
    assert page.count("<svg") >= 2
    assert "series&lt;true&gt;() TERMS=4" in page
    sfpusim("sweep", *KERNELS, "--range", "0.25:1", "--max-ulp", 10, status=(1,))


def test_the_same_kernels_are_rivals_in_a_comparison(sfpusim, series):
    rows = sfpusim.json("compare", *KERNELS, "--arch", "wormhole", "--html", "page.html")["rows"]
    assert [row["choices"]["variant"] for row in rows] == LABELS
    assert rows[1]["max_ulp"] == rows[3]["max_ulp"] < rows[0]["max_ulp"]
    assert (sfpusim.folder / "page.html").read_text().count(">best trade-off<") == 2


def test_a_macro_that_is_itself_a_list_stays_one_value(sfpusim, toolchain):
    (sfpusim.folder / "k.h").write_text("""#include "sfpi.h"
template <int times> inline void scale() {
  constexpr float factors[] = {FACTORS, 1};
  for (int row = 0; row < 8; row++, sfpi::dst_reg++) {
    sfpi::vFloat x = sfpi::dst_reg[0];
    sfpi::dst_reg[0] = x * (times * factors[0] * factors[1]);
  }
}
""")
    command = ["sweep", "k.h", "-D", "FACTORS=2,4", "--golden", "8 * x", "--range", "1:2"]
    assert sfpusim.json(*command, "--call", "scale<1>()")["max_ulp"] == 0
    rows = sfpusim.json("sweep", "k.h", "-D", "FACTORS=2\\,4", "-D", "N=1,2", *command[4:], "--call", "scale<N>()")
    assert [row["max_ulp"] == 0 for row in rows["sweeps"]] == [True, False]


def test_such_a_macro_is_tried_under_the_settings_of_the_run(sfpusim, toolchain):
    (sfpusim.folder / "k.h").write_text("""#include "sfpi.h"
static_assert(DST_ACCUM_MODE && APPROX);
constexpr float product(float a, float b = 1) { return a * b; }
constexpr float only(float a) { return a; }
inline void scale(float factor) {
  for (int row = 0; row < 8; row++, sfpi::dst_reg++) sfpi::dst_reg[0] = sfpi::dst_reg[0] * factor;
}
""")
    options = ["k.h", "-D", "A=2,4", "--golden", "8 * x", "--approx", "--dtype", "float32"]
    assert sfpusim.json("sweep", *options, "--range", "1:1.001", "--call", "scale(product(A))")["max_ulp"] == 0
    rows = sfpusim.json("compare", *options, "--arch", "wormhole", "--call", "scale(2 * only(A))")["rows"]
    assert [row["max_ulp"] == 0 for row in rows] == [False, True]


def test_a_tensor_weighs_each_input_by_how_often_it_has_it(sfpusim):
    options = ["--golden", "x + 1", "--range", "0:100", "--weights", "values:1,1,1,3,0,nan,500"]
    weighted = sfpusim.json("sweep", "abs", *options)["weighted"]
    # The results are 1 too low: 64 ULP at 2, and 32 at 4.
    assert (weighted["inputs"], weighted["max_ulp"], weighted["mean_ulp"]) == (4, 64, (3 * 64 + 32) / 4)


def test_calls_must_match_the_sources(sfpusim):
    assert "once for each of the 3" in sfpusim.error("sweep", "a.h", "b.h", "c.h", "--call", "a()", "--call", "b()")


def test_cycles_are_summed_by_line_and_by_kind(sfpusim):
    lines = [
        "SFPLOAD L0, 0, 0, 0",
        "SFPLOADI L1, 0x4000, 0",
        "SFPMAD L2, L0, L1, L9, 0",
        "SFPSTORE 0, L2, 0, 0",
        "SFPNOP",
    ]
    (sfpusim.folder / "k.s").write_text("\n".join(lines))
    (totals,) = sfpusim.json("cycles", "k.s", "--arch", "blackhole")["breakdown"][0]["totals"]
    kinds = {kind: cycles for kind, cycles in totals["by_kind"].items() if cycles}
    assert kinds == {"arithmetic": 1, "constants": 1, "dst": 2, "nops": 1, "stalls": 1}
    assert [line["cycles"] for line in totals["by_line"]] == [1, 1, 1, 2, 1]
    assert totals["free_registers"] == ["L3", "L4", "L5", "L6", "L7", "L12", "L13", "L14"]
