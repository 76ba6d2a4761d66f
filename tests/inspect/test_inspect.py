"""`inspect`: one element through every launch and instruction."""

import math

import numpy as np
import pytest

CLAMP = """\
.rept 32
    SFPLOAD  L0, 0, 0, 0
    SFPSETCC L0, 0, 0
    SFPLOADI L0, bf16(0.5), 0
    SFPENCC  0, 0
    SFPSTORE 0, L0, 0, 0
    TTINCRWC 0, 2, 0, 0
.endr
"""


def test_each_step_has_its_operands_and_the_exact_value(sfpusim):
    report = sfpusim.json("inspect", "log(x * 3)", "--input", "values:1,0.7,5", "--index", "1")
    (x,) = report["operands"]
    assert (x["given"], x["value"], x["bits"]) == (pytest.approx(0.7), 0.69921875, "0x3f330000")
    product, log = report["steps"][-2:]
    assert product["exact"] == 3 * 0.69921875
    assert log["operands"] == [product["result"]]
    assert log["exact"] == pytest.approx(math.log(product["result"]["value"]))
    assert log["actions"][-1]["bits"] == log["result"]["bits"] == report["result"]["bits"]
    assert report["golden"] == pytest.approx(math.log(2.1))


@pytest.mark.parametrize(("index", "enabled", "result"), [(0, True, 0.5), (1, False, 2)])
def test_an_instruction_has_its_predicate_and_its_line(sfpusim, index, enabled, result):
    (sfpusim.folder / "clamp.s").write_text(CLAMP)
    report = sfpusim.json("inspect", "clamp.s", "--input", "values:-1,2", "--index", index)
    (load,) = (action for action in report["steps"][0]["actions"] if action["action"].startswith("SFPLOADI"))
    assert (load["enabled"], load["line"], report["result"]["value"]) == (enabled, 4, result)


def test_coordinates_find_the_element_that_run_gives(sfpusim):
    case = ["add", "--shape", "2,40,70", "--shape", "70", "--cores", "3"]
    sfpusim("run", *case, "--output", "out.npy")
    report = sfpusim.json("inspect", *case, "--index", "1,35,50")
    assert report["result"]["value"] == np.load(sfpusim.folder / "out.npy")[1, 35, 50]
    assert (report["index"], report["tile"], report["face"], report["core"]) == (5300, 10, 1, 2)


def test_the_worst_element_is_the_default(sfpusim):
    assert sfpusim.json("inspect", "log", "--release", "2025-06", "--input", "values:2,3,-1,4")["index"] == 2


@pytest.mark.parametrize("index", ["3", "0,0", "-1", "two"])
def test_an_element_that_is_not_there_is_refused(sfpusim, index):
    assert index in sfpusim.error("inspect", "log", "--input", "values:1,2,3", f"--index={index}")
