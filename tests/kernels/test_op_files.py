"""Expressions and .op files, as docs/op-files.md describes them."""

import re

import numpy as np
import pytest

X = np.array([0.125, 0.25, 0.5, 0.75], np.float32)
VALUES = "values:" + ",".join(map(str, X))

# Adds `amount` to a whole tile.
ADD = """
.rept 32
  SFPLOAD L0, 0, 0, 0
  SFPADDI L0, bf16(amount), 0
  SFPNOP
  SFPSTORE 0, L0, 0, 0
  TTINCRWC 0, 2, 0, 0
.endr
"""


@pytest.fixture
def run(sfpusim, tmp_path):
    def run(op, *options, inputs=(VALUES,)):
        if "\n" in op:
            (tmp_path / "my.op").write_text(op)
            op = "my.op"
        report = sfpusim.json("run", op, *(f"--input={spec}" for spec in inputs), "--output", "out.npy", *options)
        return np.load(tmp_path / "out.npy"), report

    return run


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 - x", 1 - X),
        ("2 * x + 1", 2 * X + 1),
        ("ttnn.multiply(x, x)", X * X),
        ("(-x)", -X),
        ("0.3 < x", X > 0.3),
        ("where(x > 0.3, x, 2 ** 3)", np.where(X > 0.3, X, 8)),
        ("x + sqrt(4)", X + 2),
        ("x", X),
    ],
)
def test_operators_and_scalars(run, expression, expected):
    output, report = run(expression)
    assert np.array_equal(output, expected)
    assert report["max_atol"] == 0


def test_operands_broadcast(run):
    output, _ = run("x + y", "--shape", "4,1", "--shape", "2", inputs=(VALUES, "values:1,2"))
    assert np.array_equal(output, X[:, None] + [1, 2])


def test_a_scalar_is_truncated_until_2026(run):
    assert run("mul(x, 0.1)", "--release", "2025-06", inputs=["values:1"])[0][0] == 0.099609375
    assert run("mul_tiles(x, 0.1)", "--release", "2026-01", inputs=["values:1"])[0][0] == 0.10009765625


def test_a_definition_has_parameters_branches_and_versions(run):
    text = """
op scaled(x; gain = 2, offset = none)   # a comment
  release 2024-01
  y = mul(x,
          gain)
  if given(offset)
    return y + offset
  elif gain > 2
    return -y
  else
    return y

op scaled(x; gain = 2, offset = none)
  release 2025-01
  chips blackhole
  return x
"""
    assert np.array_equal(run(text)[0], 2 * X)
    assert np.array_equal(run(text, "--param", "gain=4")[0], -4 * X)
    assert np.array_equal(run(text, "--param", "offset=1")[0], 2 * X + 1)
    assert np.array_equal(run(text, "--arch", "bh")[0], X)
    assert np.array_equal(run(text, "--arch", "bh", "--release", "2024-12")[0], 2 * X)
    assert "earliest" in run(text, "--release", "2023-01")[1]["versions"][0]["note"]


def test_a_definition_replaces_the_builtin_inside_other_ops_but_not_inside_itself(run):
    plain, _ = run("logit(x, eps=0.125)", "--release", "2024-03")
    changed, _ = run("op log(x)\n  return -log(x)\nreturn logit(x, eps=0.125)\n", "--release", "2024-03")
    assert np.array_equal(changed, -plain)


def test_a_replacement_that_a_fused_kernel_never_calls_is_pointed_out(run):
    def notes(release):
        _, report = run("op log(x)\n  return -log(x)\nreturn logit(x, eps=0.125)\n", "--release", release)
        return " ".join(version["note"] for version in report["versions"] if version["op"] == "log")

    assert "did not run" in notes("2026-09")
    assert "did not run" not in notes("2024-03")


def test_a_launch_must_write_the_tile_that_it_packs(sfpusim, tmp_path):
    (tmp_path / "my.op").write_text("op f(x)\n  launch\n    d1 = x * x\n")
    assert "my.op:2:3: this launch packs d0, which none of its steps writes" in sfpusim.error("run", "my.op")


def test_a_launch_chains_the_fpu_and_kernels_without_packing(run, tmp_path):
    (tmp_path / "add.s").write_text(ADD)
    text = """op fused(x, y)
  means (x * y + 1) + 2
  launch
    d1 = x * y
    sfpu d1, "add.s", amount=1
    sfpu d1, "add.s", amount=2
    pack d1
"""
    output, report = run(text, inputs=(VALUES, "values:2"))
    assert np.array_equal(output, 2 * X + 3)
    assert (report["launches"], report["max_atol"], report["diagnostics"]) == (1, 0, [])


def test_the_output_dtype_reaches_only_the_last_step(run):
    # 1 + 2^-9 survives a float32 result, but not a bfloat16 intermediate.
    options = ("--output-dtype", "float32", "--release", "2023-12")
    assert run("t = x + 2 ** -9\nreturn t\n", *options, inputs=["values:1"])[0][0] == 1 + 2**-9
    assert run("(x + 2 ** -9) * 1", *options, inputs=["values:1"])[0][0] == 1


@pytest.mark.parametrize(
    ("op", "dtype", "output_dtype", "expected"),
    [
        ("identity", "int32", "float32", [1, 2]),
        ("identity", "bfloat16", "int32", [1, 2]),
        ("x + x", "int32", "float32", [2, 4]),
        ("eq(x, 2)", "bfloat16", "uint16", [0, 1]),
        ("neg(x, dtype=int32) + 3", "float32", "int32", [2, 1]),
    ],
)
def test_floats_and_integers_are_converted_not_reinterpreted(run, op, dtype, output_dtype, expected):
    output, _ = run(op, "--dtype", dtype, "--output-dtype", output_dtype, inputs=["values:1,2"])
    assert output.tolist() == expected


def test_a_function_without_a_kernel_is_a_labelled_stand_in(run):
    output, report = run("cos(x)", "--dtype", "float32")
    assert np.array_equal(output, np.cos(X.astype(float)).astype(np.float32))
    assert {"op": "cos", "release": "", "note": "correctly rounded stand-in"} in report["versions"]


def test_shared_steps_and_long_chains_have_a_golden(run):
    _, report = run("y1 = x\n" + "y1 = (y1 + y1) * 0.5\n" * 60 + "y1 = -y1\n" * 200 + "return y1\n")
    assert report["max_atol"] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(run, tmp_path, encoding):
    (tmp_path / "SAVED.OP").write_bytes("# caf\u00e9\r\nop f(x):\r\n\treturn x + 1 \r\n\r\n".encode(encoding))
    assert np.array_equal(run("SAVED.OP")[0], X + 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = x\nreturn lgo(a)\n", "my.op:2:8: unknown op 'lgo'; did you mean 'log'?"),
        ("odds = x\nreturn log(odd)\n", "my.op:2:12: unknown name 'odd'; did you mean 'odds'?"),
        ("return log(x\n", "my.op:1:1: a '(' on this line is never closed"),
        ("retrun log(x)\n", "did you mean 'return'?"),
        ("return add(x)\n", "needs its operand 'y'"),
        ("return logit(x, esp=1)\n", "did you mean 'eps'?"),
        ("return logit(x, x)\n", "is a number, not a tensor"),
        ("op f(x)\n  a = x\n", "'f' ends without a return"),
        ("op f(x)\n    a = x\n  return a\n", "my.op:3:3: this line's indent"),
        ("op f(x)\n  release soon\n  return x\n", "my.op:2:3: release 'soon'"),
        ("op f(x; n)\n  return x\n", "--param n=VALUE"),
        ('op f(x; n = 1)\n  require n > 1, "n is too small"\n  return x\n', "f: n is too small"),
        ("op f(x)\n  launch\n    d0 = log(x)\n", "my.op:3:10: a line of a launch is one step"),
        ('op f(x)\n  launch\n    d0 = x\n    sfpu d0, "gone.s"\n', "gone.s"),
        ("op f(x)\n  return g(x)\nop g(x)\n  return f(x)\n", "'g' calls itself"),
        ("# nothing\n", "has no steps"),
        ("return 1 + 2\n", "plain number"),
    ],
)
def test_a_bad_file_names_its_fault(sfpusim, tmp_path, text, message):
    (tmp_path / "my.op").write_text(text)
    assert message in sfpusim.error("run", "my.op")


def test_a_graph_that_explodes_is_refused(sfpusim, tmp_path):
    levels = "".join(f"op f{i + 1}(x)\n  return f{i}(f{i}(x))\n" for i in range(40))
    (tmp_path / "my.op").write_text("op f0(x)\n  return x\n" + levels)
    assert "too deeply or too often" in sfpusim.error("run", "my.op")


@pytest.mark.parametrize(
    "head", ["op f(x)\n  y = f(x)", "op f(x)\n  pad f(x)", "op f(x)\n  when f(x)", "op f(x; k = f(x))"]
)
def test_an_op_that_calls_itself_is_refused(sfpusim, tmp_path, head):
    (tmp_path / "my.op").write_text(f"{head}\n  return x\n")
    assert re.search("'f' calls? itself", sfpusim.error("run", "my.op"))


def test_calls_do_not_multiply_the_depth_of_expressions(sfpusim, tmp_path):
    levels = "".join(f"op f{i + 1}(x)\n  return {'-' * 190}f{i}(x)\n" for i in range(60))
    (tmp_path / "my.op").write_text("op f0(x)\n  return x\n" + levels)
    assert "nested more than 600 deep" in sfpusim.error("run", "my.op")
