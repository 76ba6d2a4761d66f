"""Comparisons, in each of their text forms."""

import csv
import io
import itertools

import numpy as np
import pytest

LOGIT = ["logit", "--release", "2023-12,2024-03", "--param", "eps=0.140625", "--shape", "64,64"]
CHIPS = ["grayskull", "wormhole", "blackhole"]


def test_the_logit_story(sfpusim):
    rows = sfpusim.json("compare", *LOGIT, status=(0,))["rows"]
    assert [(row["release"], row["arch"]) for row in rows] == list(itertools.product(["2023-12", "2024-03"], CHIPS))
    for row in rows[:3]:
        assert (row["passed"], row["cause"]) == (False, "formula")
        assert row["pcc"] == pytest.approx(0.971, abs=0.005)
    assert all(row["passed"] for row in rows[3:])
    assert "The release alone decides: 2023-12 fails, and 2024-03 passes." in sfpusim("compare", *LOGIT).stdout


def test_rows_are_runs_and_pairs_count_their_differences(sfpusim):
    case = [
        "recip(x * y)",
        "--shape",
        "40,50",
        "--input",
        "normal:0:1",
        "--input",
        "normal:0:9",
        "--release",
        "2025-06",
    ]
    found = sfpusim.json("compare", *case, "--arch", "wh,bh", "--dtype", "bf16,fp32", "--fidelity", "lofi,hifi4")
    outputs = []
    for row in found["rows"]:
        settings = ["--arch", row["arch"], "--dtype", row["dtype"], "--fidelity", row["fidelity"]]
        run = sfpusim.json("run", *case, *settings, "--output", "out.npy")
        assert {key: row[key] for key in run} == run
        outputs.append(np.load(sfpusim.folder / "out.npy").view(np.uint32))
    assert [pair["rows"] for pair in found["pairs"]] == [list(pair) for pair in itertools.combinations(range(8), 2)]
    for pair in found["pairs"]:
        first, second = pair["rows"]
        assert pair["differing"] == np.sum(outputs[first] != outputs[second])


def test_where_rows_first_part(sfpusim):
    def parting(*options):
        (pair,) = sfpusim.json("compare", *options, "--shape", "32,32", "--input", "uniform:1:2")["pairs"]
        return pair["first_parting"]

    assert parting("neg(abs(x) * x)", "--arch", "wh", "--fidelity", "lofi,hifi4")[0].endswith("mul")
    assert parting("neg(log(abs(x)))", "--arch", "wh", "--release", "2025-06,2026-09")[0].endswith("log")
    assert parting("neg", "--arch", "wh", "--dtype", "bf16,fp32") == ["upload", "upload"]
    assert parting("neg", "--arch", "wh,bh") is None


def test_ops_are_paired_only_if_they_mean_the_same(sfpusim):
    found = sfpusim.json("compare", "x * x", "square(x)", "exp", "--arch", "wh", "--input", "uniform:1:2")
    assert len(found["rows"]) == 3
    assert [pair["rows"] for pair in found["pairs"]] == [[0, 1]]


def test_a_combination_that_a_chip_lacks_is_a_row(sfpusim):
    case = ["compare", "log", "--dtype", "float32,bfloat16", "--shape", "32,32"]
    rows = sfpusim.json(*case, status=(0,))["rows"]
    assert [row["unavailable"] is None for row in rows] == [False, True, True, True, True, True]
    assert (rows[0]["arch"], rows[0]["dtype"], rows[0]["passed"]) == ("grayskull", "float32", None)
    assert "unavailable: " in sfpusim(*case, "--html", "page.html", "--markdown", "page.md").stdout
    assert all("unavailable: " in (sfpusim.folder / name).read_text() for name in ("page.html", "page.md"))


@pytest.mark.parametrize(
    "case",
    [
        ["log", "--arch", "gs", "--dtype", "float32"],
        ["prod", "--shape", "2,32,32"],
        ["uniform", "--shape", "32,32"],
        ["log", "--input", "values:nan"],
        ["add", "--dtype", "int32,bf16,bfloat8_b", "--shape", "32,32"],
        ["identity", "--raw", "--shape", "1024"],
    ],
)
def test_every_form_of_unusual_cases(sfpusim, case):
    sfpusim("compare", *case, "--html", "page.html", "--markdown", "page.md", "--csv", "rows.csv")
    assert "</html>" in (sfpusim.folder / "page.html").read_text()
    lines = (sfpusim.folder / "rows.csv").read_text().splitlines()
    assert len(lines) == 1 + len(sfpusim.json("compare", *case)["rows"])


def test_a_run_with_no_golden_is_not_called_a_pass(sfpusim):
    text = sfpusim("compare", "uniform", "--shape", "32,32").stdout
    assert text.count("no golden") == 3
    assert "pass" not in text.lower()


def test_files_are_named_as_briefly_as_tells_them_apart(sfpusim):
    paths = ["old/mine.op", "new/mine.op", "other/theirs.op"]
    for path in paths:
        (sfpusim.folder / path).parent.mkdir()
        (sfpusim.folder / path).write_text("return abs(x)\n")
    text = sfpusim("compare", *paths, "--arch", "wh", "--shape", "32,32").stdout
    assert text.startswith("old/mine.op, new/mine.op and theirs.op on wormhole")


def test_csv_has_the_figures_of_the_json(sfpusim):
    table = list(csv.DictReader(io.StringIO(sfpusim("compare", *LOGIT, "--csv", "-").stdout)))
    for line, row in zip(table, sfpusim.json("compare", *LOGIT)["rows"], strict=True):
        assert (line["arch"], line["passed"], line["cause"]) == (row["arch"], str(row["passed"]).lower(), row["cause"])
        assert (float(line["pcc"]), float(line["cycles_per_tile"])) == (row["pcc"], row["cycles_per_tile"])


def test_users_text_stays_text(sfpusim):
    name = '=1+2,"a"|<b>*c*.op'
    (sfpusim.folder / name).write_text("return abs(x)\n")
    case = ["compare", name, "(-x)", "--arch", "wh", "--shape", "32,32"]
    table = list(csv.DictReader(io.StringIO(sfpusim(*case, "--csv", "-").stdout)))
    assert table[0]["op"] == "'" + name
    assert r'| =1+2,"a"\|\<b\>\*c\*.op |' in sfpusim(*case, "--markdown", "-").stdout


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (["log", "lgo"], "lgo"),
        (["log", "--arch", "wh,quasar"], "quasar"),
        (["log", "--input", "absent.npy"], "absent.npy"),
        (["logit", "--param", "eps=0.1,abc"], "abc"),
        (["log", "--seed", "1,-2"], "-2"),
        (["log", "--dst-bits", "24"], "24"),
        (["log", "--shapes", "32x32:"], "missing"),
        (["log", "--shapes", "32x32", "--shape", "64"], "not both"),
        (["log", "--json", "--csv", "-"], "only one"),
        (["log", "--csv", "rows.csv", "--html", "absent/page.html"], "absent"),
    ],
)
def test_refusals_write_nothing(sfpusim, case, message):
    assert message in sfpusim.error("compare", *case)
    assert not list(sfpusim.folder.iterdir())


def test_all_stands_for_every_chip_and_fidelity(sfpusim):
    rows = sfpusim.json("compare", "mul", "--arch", "all", "--fidelity", "all", "--shape", "32,32")["rows"]
    assert len(rows) == 3 * 4


def test_a_pcc_that_is_not_defined_is_left_out_of_the_table(sfpusim):
    text = sfpusim("compare", "prod", "--arch", "wh", "--shape", "32,32").stdout
    assert next(line for line in text.splitlines() if "PASS" in line).replace("*", "").split()[:3] == [
        "wormhole",
        "PASS",
        "-",
    ]


def test_a_sweep_of_shapes_parameters_and_seeds_is_one_csv_whose_rows_are_runs(sfpusim):
    case = ["logit", "--release", "2023-12"]
    lists = ["--shapes", "32x32,2x32x64", "--param", "eps=1/8,0.75", "--seed", "1,2", "--arch", "gs,wh"]
    table = list(csv.DictReader(io.StringIO(sfpusim("compare", *case, *lists, "--csv", "-").stdout)))
    keys = [(line["input_shape"], line["eps"], line["seed"], line["arch"]) for line in table]
    assert keys == list(itertools.product(["32x32", "2x32x64"], ["0.125", "0.75"], "12", CHIPS[:2]))
    for (shape, eps, seed, arch), line in list(zip(keys, table, strict=True))[::3]:
        run = sfpusim.json("run", *case, "--shape", shape, "--param", f"eps={eps}", "--seed", seed, "--arch", arch)
        assert float(line["pcc"]) == run["pcc"]


def test_a_repeated_shape_is_a_list_unless_it_can_be_one_for_each_operand(sfpusim):
    shapes = ["--shape", "32,32", "--shape", "1,32", "--arch", "wh"]
    found = sfpusim.json("compare", "exp", *shapes)
    assert ([row["shape"] for row in found["rows"]], found["pairs"]) == ([[32, 32], [1, 32]], [])
    assert len(sfpusim.json("compare", "add", *shapes)["rows"]) == 1


def test_the_conclusion_gives_the_ratios_of_the_rows(sfpusim):
    found = sfpusim.json("compare", "mul", "--arch", "wh", "--fidelity", "lofi,hifi4", "--shape", "32,32")
    lofi, hifi4 = found["rows"]
    ratio = lofi["relative_error"] / hifi4["relative_error"]
    assert "hifi4 is the most accurate" in found["conclusion"][-1]
    assert f"lofi has {ratio:.2g}x the error. The largest difference is fidelity" in found["conclusion"][-1]


def test_a_setting_is_ranked_beside_the_chips(sfpusim):
    found = sfpusim.json("compare", "matmul", "--dst-bits", "16,32", "--shapes", "32x512:512x32")
    ratio = found["rows"][0]["relative_error"] / found["rows"][-1]["relative_error"]
    assert f"dst_bits=16 has {ratio:.2g}x the error" in found["conclusion"][-1]


@pytest.mark.parametrize(("shape", "by_cores"), [("256,256", False), ("352,352", True)])
def test_more_cores_are_a_reason_only_where_they_shorten_the_busiest(sfpusim, shape, by_cores):
    """64 tiles are one for each core on both chips. 121 are two for some of Grayskull's 108."""
    found = sfpusim.json("compare", "logit", "--arch", "gs,bh", "--shape", shape)
    assert ("130 cores against 108" in found["conclusion"][-1]) == by_cores


def test_rows_show_their_kernel_and_threshold_and_older_kernels_are_marked(sfpusim):
    text = sfpusim("compare", "log", "--arch", "gs,wh", "--shape", "32,32", "--pcc", "0.999").stdout
    grayskull, wormhole = (line for line in text.splitlines() if "PCC 0.999" in line)
    assert ("(older)" in grayskull, "(older)" in wormhole) == (True, False)
    assert "The kernels differ too" in " ".join(text.split())


def test_a_pass_beside_a_wild_element_says_so(sfpusim):
    case = ["compare", "log", "--arch", "wh", "--release", "2023-12", "--input", "linspace:1:100", "--shape", "1024"]
    text = " ".join(sfpusim(*case).stdout.split())
    assert "PASS*" in text
    assert "for an exact 0, near zero" in text
    assert "PASS*" not in sfpusim("compare", "neg", "--shape", "32,32").stdout
