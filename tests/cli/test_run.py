"""`run`, `list` and `show` as a user meets them."""

import numpy as np
import pytest


def test_the_figures_are_those_of_the_saved_output(sfpusim, tmp_path):
    x = np.random.default_rng(0).uniform(0.1, 9, (3, 50, 70)).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    report = sfpusim.json("run", "log", "--release", "2023-12", "--input", "x.npy", "--output", "y.npy")
    y = np.load(tmp_path / "y.npy")
    golden = np.log(x.astype(float))
    assert (y.dtype, y.shape) == (np.float32, x.shape)
    assert report["pcc"] == pytest.approx(np.corrcoef(golden.ravel(), y.ravel())[0, 1], abs=1e-12)
    assert report["max_atol"] == pytest.approx(np.abs(golden - y).max())
    assert report["max_rtol"] == pytest.approx(np.abs((golden - y) / y).max())
    assert (report["arch"], report["versions"][0]["release"]) == ("wormhole", "2023-12")


def test_the_exit_status_is_the_verdict(sfpusim):
    sfpusim("run", "log", status=(0,))
    assert "FAIL (needs 1)" in sfpusim("run", "log", "--pcc", "1", status=(1,)).stdout
    sfpusim("run", "log", "--pcc", "0.5", "--max-ulp", "0.01", status=(1,))
    sfpusim("run", "log", "--golden", "neg(log(x))", status=(1,))


def test_a_constant_golden_is_checked_at_one_ulp(sfpusim):
    assert sfpusim.json("run", "identity", "--input", "values:0.1")["passed"]
    assert not sfpusim.json("run", "identity", "--input", "values:1,1", "--golden", "1.02")["passed"]


def test_mismatches_that_pcc_hides_are_counted(sfpusim):
    report = sfpusim.json("run", "neg", "--input", "values:1,2,nan")
    assert (report["pcc"], report["max_atol"], report["nonfinite_mismatches"]) == (1, "nan", 1)
    assert report["warnings"]


def test_a_golden_file(sfpusim, tmp_path):
    np.save(tmp_path / "g.npy", [[-1.0, -2.0, -3.5]])
    assert sfpusim.json("run", "neg", "--input", "values:1,2,3", "--golden", "g.npy")["max_atol"] == 0.5
    assert "shape 1,3" in sfpusim.error("run", "neg", "--input", "values:1,2", "--golden", "g.npy")


@pytest.mark.parametrize("shape", ["scalar", "0", "3,0,2", "1", "33", "2,1,1,1,33,65"])
def test_odd_shapes(sfpusim, tmp_path, shape):
    assert sfpusim.json("run", "neg(x)", "--shape", shape, "--output", "y.npy")["passed"]
    assert np.load(tmp_path / "y.npy").shape == (() if shape == "scalar" else tuple(map(int, shape.split(","))))


def test_each_operand_may_have_its_own_shape_and_dtype(sfpusim):
    report = sfpusim.json("run", "add", "--shape", "4,1", "--shape", "5", "--dtype", "fp32", "--dtype", "bf16")
    assert (report["shape"], report["output_dtype"]) == ([4, 5], "float32")


def test_no_result_depends_on_the_threads(sfpusim):
    options = ("run", "logit", "--release", "2024-03", "--shape", "300,300", "--json")
    one, three = (sfpusim(*options, "--threads", threads, status=(0, 1)).stdout for threads in (1, 3))
    assert one == three


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lgo", "unknown op 'lgo'; did you mean 'log'?"),
        ("log(x+)", "expression:1:7"),
        ("gone.op", "cannot read 'gone.op'"),
        ("log --arhc wh", "no option --arhc; did you mean '--arch'?"),
        ("log --arch pentium", "unknown chip 'pentium'"),
        ("log --arch", "--arch"),
        ("log extra", "unexpected argument 'extra'"),
        ("log --release 2023-13", "release '2023-13'"),
        ("log --dtype half", "unknown dtype 'half'"),
        ("log --shape 3,-1", "shape '3,-1'"),
        ("log --shape 100000,100000,100000", "limit"),
        ("log --seed -1", "--seed"),
        ("log --cores 0", "--cores"),
        ("log --pcc 2", "--pcc"),
        ("log --param eps=1", "no parameter 'eps'"),
        ("log(x) --param eps=1", "no use for the parameter 'eps'"),
        ("logit --param eps", "NAME=VALUE"),
        ("logit --param eps=big", "needs a number, not 'big'"),
        ("log --input gone.npy", "cannot read 'gone.npy'"),
        ("add --input values:1", "takes 2 inputs (x, y), but got 1"),
        ("add --input values:1,2 --input values:1,2,3", "do not broadcast"),
        ("log --golden lgo(x)", "golden:1:1: unknown function 'lgo'"),
        ("x^2", "write ** and not ^"),
        ("square --golden x^2", "write ** for a power"),
        ("logit --param eps=2^-3", "write ** for a power"),
        ("log --input uniform:1:2^10", "write ** for a power"),
        ("bitwise_and", "needs an integer dtype"),
        ("log --arch gs --fp32-dest", "grayskull"),
    ],
)
def test_bad_usage_gets_one_message_and_leaves_no_file(sfpusim, tmp_path, arguments, message):
    done = sfpusim("run", "--output", "y.npy", "--json", *arguments.split(), status=(2,))
    assert message.lower() in done.stderr.lower()
    assert (done.stdout, len(done.stderr.splitlines()), list(tmp_path.iterdir())) == ("", 1, [])


def test_an_output_that_cannot_be_written_is_refused_and_an_old_one_is_kept(sfpusim, tmp_path):
    assert "cannot write 'gone/y.npy'" in sfpusim.error("run", "log", "--output", "gone/y.npy")
    (tmp_path / "y.npy").write_text("old")
    sfpusim.error("run", "log", "--input", "gone.npy", "--output", "y.npy")
    assert (tmp_path / "y.npy").read_text() == "old"


def test_settings_can_be_pasted_from_a_script(sfpusim):
    plain = "--arch wh --dtype bfloat8_b --fidelity lofi --release 2025-06"
    pasted = "--arch N150 --dtype DataType::BFLOAT8_B --fidelity ttnn.MathFidelity.LoFi --release v0.59.0"
    assert sfpusim.json("run", "mul", *pasted.split()) == sfpusim.json("run", "mul", *plain.split())


def test_a_caret_between_integers_is_xor_and_a_golden_can_be_listed(sfpusim):
    arguments = ["run", "x ^ 3", "--dtype", "int32", "--input", "values:5,6", "--max-ulp", "0", "--golden"]
    assert sfpusim.json(*arguments, "values:6,5")["passed"]
    assert sfpusim.json(*arguments, "3 ^ x")["passed"]
    assert not sfpusim.json(*arguments, "values:125,216")["passed"]


def test_help_and_unknown_commands(sfpusim):
    assert "--fidelity" in sfpusim("run", "--help").stdout
    assert "explain" in sfpusim.error()
    assert "did you mean 'explain'?" in sfpusim.error("explian", "log")
    assert "SFPUSIM_SIMD" in sfpusim.error("run", "log", env={"SFPUSIM_SIMD": "mmx"})


def test_every_listed_op_can_be_shown(sfpusim):
    names = [op["name"] for op in sfpusim.json("list")["ops"]]
    assert {"log", "logit", "where"} <= set(names)
    for name in names:
        assert sfpusim.json("show", name)["sources"]


def test_show_has_the_documentation_the_graph_and_the_assembly(sfpusim):
    text = sfpusim("show", "logit", "--release", "2023-12").stdout
    for part in ("eps is the clamp bound", "Grayskull returns NaN", "logit/recip", "SFPMAD"):
        assert part in text
