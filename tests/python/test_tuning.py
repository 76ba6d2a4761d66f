"""Sweeps against a function, and cycles, inspect and fit."""

import numpy as np
import pytest
import sfpusim as sim

pytestmark = pytest.mark.unsanitized


def test_a_function_is_a_golden_like_its_expression():
    ours, named = (sim.sweep("log", golden=golden, threads=2) for golden in (np.log, "log(x)"))
    assert (ours.max_ulp, ours.outcomes) == (named.max_ulp, named.outcomes)
    assert sim.sweep("abs", golden=lambda x: x + 1, range=(1, 1)).max_ulp == 64


def test_a_functions_faults_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        sim.sweep("abs", golden=lambda x: x + 1 // (3 not in x), threads=2)
    with pytest.raises(sim.UsageError, match="element-wise"):
        sim.sweep("abs", golden=np.sum)


def test_cycles_and_inspect_give_the_commands_documents(sfpusim):
    assert sim.cycles("exp").to_dict() == sfpusim.json("cycles", "exp")
    assert (
        sim.inspect("exp", "values:1,2", index=1).steps[0].to_dict()
        == (sfpusim.json("inspect", "exp", "--input", "values:1,2", "--index", 1)["steps"][0])
    )


def test_fit_takes_a_function(tmp_path, toolchain):
    row = "sfpi::dst_reg[0] = sfpi::dst_reg[0] * /*fit*/ 3.9f; sfpi::dst_reg++;"
    (tmp_path / "k.h").write_text(f'#include "sfpi.h"\ninline void k() {{ for (int i = 0; i < 8; i++) {{ {row} }} }}\n')
    found = sim.fit(tmp_path / "k.h", call="k()", golden=lambda x: 4 * x, range=(1, 8))
    assert (found.max_ulp, found.constants[0].loads) == (0, 1)


def test_ops_go_side_by_side_as_in_the_command(sfpusim):
    found = sim.sweep(["abs", "square"], golden="x", range=(1, 4), weights=[1.0, 1.0, 2.0])
    options = ["--golden", "x", "--range", "1:4", "--weights", "values:1,1,2"]
    assert found.to_dict() == sfpusim.json("sweep", "abs", "square", *options)
    assert sim.sweep("square", golden=lambda x: x, range=(1, 4), weights=np.float32([1, 2])).weighted.mean_ulp == 64


def test_each_kernel_has_its_own_call_and_macros(tmp_path, toolchain):
    row = "sfpi::dst_reg[0] = sfpi::dst_reg[0] * (A * B); sfpi::dst_reg++;"
    (tmp_path / "k.h").write_text(f'#include "sfpi.h"\ninline void k() {{ for (int i = 0; i < 8; i++) {{ {row} }} }}\n')
    kernels = [
        sim.Kernel(tmp_path / "k.h", defines="A=4.f"),
        sim.Kernel(tmp_path / "k.h", call="(k())", defines="A=2.f", label="half"),
    ]
    shared = {"call": "k()", "defines": ["B=2"], "golden": "8 * x"}
    sweeps = sim.sweep(kernels, range=(1, 8), **shared).sweeps
    assert [(each.label.rpartition("/")[2], each.max_ulp == 0) for each in sweeps] == [
        ("k.h A=4.f", True),
        ("half", False),
    ]
    rows = sim.compare(kernels, "randint:1:9", arch="wormhole", **shared).rows
    assert [(row.choices.variant, row.max_ulp == 0) for row in rows] == [(str(kernels[0]), True), ("half", False)]
