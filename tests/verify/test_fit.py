"""Searching a kernel's marked constants."""

import random
import re
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.unsanitized


def kernel(formula):
    return f"""#include "sfpi.h"
inline void k() {{
  for (int row = 0; row < 8; row++) {{
    sfpi::vFloat x = sfpi::dst_reg[0];
    sfpi::dst_reg[0] = {formula}
    sfpi::dst_reg++;
  }}
}}
"""


def horner(coefficients):
    text = f"{coefficients[-1]:.9e}f"
    for coefficient in reversed(coefficients[:-1]):
        text = f"({text}) * x + {coefficient:.9e}f"
    return kernel(f"{text};  // fit")


def minimax(function, low, high, degree):
    """By Remez's exchange, for the relative error."""
    grid = np.linspace(low, high, 20001)
    nodes = (low + high) / 2 - (high - low) / 2 * np.cos(np.linspace(0, np.pi, degree + 2))
    for _ in range(8):
        system = np.column_stack(
            [np.vander(nodes, degree + 1, True), function(nodes) * (-1.0) ** np.arange(degree + 2)]
        )
        coefficients = np.linalg.solve(system, function(nodes))[:-1]
        error = np.polyval(coefficients[::-1], grid) / function(grid) - 1
        stretches = np.split(np.arange(len(grid)), np.flatnonzero(np.diff(np.sign(error))) + 1)
        nodes = np.array([grid[part[np.argmax(abs(error[part]))]] for part in stretches])
    return coefficients


def test_the_softplus_comes_back_from_disturbed_coefficients(sfpusim, data, ttnn_python):
    draw = random.Random(5)  # It takes the cubic coefficient through zero.
    text = (data / "own-kernels/softplus_fast.h").read_text()
    coefficient = r"1\.442695f|0\.\d+f|(?<=\* e \+ )1\.0f"
    text = re.sub(coefficient, lambda found: f"{float(found[0][:-1]) * draw.choice([0.98, 1.02]):.7f}f", text)
    lines = [line + "  // fit" * bool(re.search("sp_init|vFloat g", line)) for line in text.splitlines()]
    (sfpusim.folder / "k.h").write_text("\n".join(lines) + "\n")
    options = ["--init", "sp_init()", "--call", "sp()", "--golden", "softplus(x)", "--range", "-80:80"]
    options += ["--tt-metal", ttnn_python.parents[1]]
    found = sfpusim.json("fit", "k.h", *options, "--output", "fitted.h")
    assert found["before"]["max_ulp"] > 100
    assert [each["line"] for each in found["constants"] if not each["searched"]] == [18] * 3
    checked = sfpusim.json("sweep", "fitted.h", *options, "--max-ulp", 1.09, status=(0,))
    assert checked["cycles_per_tile"] <= 1235
    assert (checked["max_ulp"], checked["cycles_per_tile"]) == (found["max_ulp"], found["cycles_per_tile"])


@pytest.mark.parametrize(("golden", "function", "degree"), [("exp2(x)", np.exp2, 5), ("sqrt(x)", np.sqrt, 6)])
def test_a_float32_polynomial_is_as_good_as_minimax(sfpusim, toolchain, golden, function, degree):
    coefficients = minimax(function, 0.5, 1, degree)
    options = ["--call", "k()", "--dtype", "float32", "--golden", golden, "--range", "0.5:1"]
    (sfpusim.folder / "minimax.h").write_text(horner(coefficients))
    (sfpusim.folder / "k.h").write_text(horner(coefficients * 1.02 ** (-1.0) ** np.arange(degree + 1)))
    assert sfpusim.json("fit", "k.h", *options)["max_ulp"] <= sfpusim.json("sweep", "minimax.h", *options)["max_ulp"]


def test_only_marked_literals_change_and_the_edit_is_a_patch(sfpusim, toolchain):
    source = kernel("(x * /*fit*/ -2.9f - /* fit */0x1.1p0f) + 8.0f;  // not 2.9f; /*fit*/ here is prose")
    (sfpusim.folder / "k.h").write_text(source)
    options = ["--call", "k()", "--dtype", "float32", "--golden", "9 - 3 * x", "--range", "1:1.001"]
    found = sfpusim.json("fit", "k.h", *options)
    assert [round(each["before"], 4) for each in found["constants"]] == [-2.9, 1.0625]
    assert found["max_ulp"] <= 1.5
    assert "+ 8.0f;  // not 2.9f;" in found["source"]
    assert (sfpusim.folder / "k.h").read_text() == source
    subprocess.run(
        ["git", "apply", "-p0", "--unidiff-zero"], input=found["edit"].encode(), cwd=sfpusim.folder, check=True
    )
    assert (sfpusim.folder / "k.h").read_text() == found["source"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [("x * 2.0f;", "marks no constant"), ("/*fit*/ x;", "k.h:5: /*fit*/ goes before a floating-point literal")],
)
def test_wrong_marks_are_named(sfpusim, formula, message):
    (sfpusim.folder / "k.h").write_text(kernel(formula))
    assert message in sfpusim.error("fit", "k.h", "--call", "k()", "--golden", "x")


def test_a_built_in_is_refused(sfpusim):
    assert "needs SFPI source" in sfpusim.error("fit", "exp")
