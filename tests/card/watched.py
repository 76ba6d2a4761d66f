"""Tests of `sfpusim.watch`. They need ttnn, so test_plugin.py runs them in its interpreter."""

import random
import re

import numpy as np
import pytest
import sfpusim
import torch
import ttnn
from sfpusim.program import chain, inside, recorder, replay, rerun
from sfpusim.program.card import Activity
from sfpusim.program.hidden import hidden_faults
from sfpusim.program.results import judged_results
from sfpusim.program.script import ending_of
from sfpusim.program.settings import Checks
from sfpusim.program.verdict import Ending, run_document


@pytest.fixture(scope="module")
def device():
    device = ttnn.open_device(device_id=0)
    yield device
    ttnn.close_device(device)


@pytest.fixture
def up(device):
    torch.manual_seed(0)
    return lambda t, dtype=ttnn.bfloat16: ttnn.from_torch(t, dtype, layout=ttnn.TILE_LAYOUT, device=device)


def config(lofi=False):
    fidelity = ttnn.MathFidelity.LoFi if lofi else ttnn.MathFidelity.HiFi4
    return ttnn.WormholeComputeKernelConfig(math_fidelity=fidelity, math_approx_mode=False, fp32_dest_acc_en=True)


def operands():
    return torch.randn(32, 64).bfloat16(), (torch.randn(64, 64) / 8).bfloat16()


def random_program(up, seed, idle=()):
    """`idle` are the steps after which comes an op that changes nothing."""
    choices = random.Random(seed)
    torch.manual_seed(seed)
    h = up(torch.randn(32, 64))
    for step in range(8):
        kind = choices.randrange(5)
        if kind == 0:
            h = ttnn.gelu(h)
        elif kind == 1:
            h = h + up(torch.randn(32, 64))
        elif kind == 2:
            ttnn.add(h, up(torch.randn(32, 64)), output_tensor=h)
        elif kind == 3:
            h = up(ttnn.to_torch(h).float().roll(1, 0) / 3)
        else:
            h = ttnn.matmul(h, up(torch.randn(64, 64) / 8), compute_kernel_config=config(choices.random() < 0.3))
        if step in idle:
            h = ttnn.reshape(h, (32, 64)) if step % 2 else ttnn.reallocate(h)
    return ttnn.to_torch(h)


@pytest.mark.parametrize("seed", range(3))
def test_recording_changes_no_bit_and_an_idle_op_no_share(up, seed, monkeypatch):
    monkeypatch.setattr(ttnn.reallocate, "golden_function", None)
    shares = []
    with recorder.hooks.unobserved():
        plain = random_program(up, seed)
    for idle in ((), (1, 4, 7)):
        with sfpusim.watch() as program:
            result = random_program(up, seed, idle)
        assert torch.equal(result, plain)
        shares.append(
            [(each.op, each.line, each.kind, each.share) for each in program.explain(result, remedies=False).causes]
        )
    assert shares[0] == shares[1]
    assert sum(share for *_, share in shares[0]) == pytest.approx(1)
    assert all(0 < share <= 1 for *_, share in shares[0])


def test_a_plant_in_a_long_program_is_found_in_linear_time(up, monkeypatch):
    evaluations, golden = [], chain.golden
    monkeypatch.setattr(chain, "golden", lambda *arguments: evaluations.append(1) or golden(*arguments))
    x, _ = operands()
    rotation = up(torch.linalg.qr(torch.randn(64, 64)).Q.bfloat16())
    with sfpusim.watch() as program:
        h = up(x)
        for layer in range(120):
            h = ttnn.matmul(h, rotation, compute_kernel_config=config(layer == 77))
    cause = program.explain(h, remedies=False).causes[0]
    assert (cause.op, cause.index) == ("ttnn.matmul", 78)
    assert len(evaluations) < 40 * 120  # Every rung would take 60 for each op.


def test_a_remedy_is_urged_only_for_a_failure(up):
    x, w = operands()
    with sfpusim.watch() as program:
        result = ttnn.to_torch(ttnn.matmul(up(x), up(w), compute_kernel_config=config(lofi=True)))
    reference = x.double() @ w.double()
    assert program.explain(result, reference).cheapest_remedy is None
    strict = program.explain(result, reference, pcc=0.99999)
    assert not strict.passed and "math_fidelity=HiFi" in strict.cheapest_remedy
    assert "ttnn.MathFidelity.HiFi" in strict.remedies[0].paste[0]
    assert strict.remedies[0].paste[0].endswith("  # " + strict.remedies[0].change.partition(": ")[0])
    with pytest.raises(sfpusim.UsageError, match="shape"):
        program.explain(result, reference.T)
    with pytest.raises(sfpusim.UsageError, match="inside watch"):
        program.explain(torch.zeros(3))


def test_blame_passes_through_the_host_and_an_op_without_a_golden(up, monkeypatch):
    monkeypatch.setattr(ttnn.abs, "golden_function", None)
    x, w = operands()
    with sfpusim.watch() as program:
        h = ttnn.to_torch(ttnn.matmul(up(x), up(w), compute_kernel_config=config(lofi=True)))
        result = ttnn.to_torch(ttnn.abs(up(-2 * h.flip(0))))
    found = program.explain(result, remedies=False)
    assert (found.causes[0].op, found.judged) == ("ttnn.matmul", False)
    assert "no usable golden for ttnn.abs" in " ".join(found.notes)
    assert program.explain(result, (2 * x.double() @ w.double()).abs().flip(0), remedies=False).causes[0].share > 0.9


def test_an_op_without_a_golden_is_judged_against_its_replay(up, monkeypatch):
    monkeypatch.setattr(ttnn.matmul, "golden_function", None)
    x, w = operands()
    with sfpusim.watch() as program:
        h = ttnn.matmul(up(x), up(w), compute_kernel_config=config())
        result = ttnn.to_torch(ttnn.matmul(h, up(w), compute_kernel_config=config(lofi=True)))
    reference = x.double() @ w.double() @ w.double()
    error = float((result - reference).norm() / reference.norm())
    for found in (program.explain(result, remedies=False), program.explain(result, reference, remedies=False)):
        assert (found.causes[0].index, found.causes[0].kind) == (4, "fidelity")
        assert found.causes[0].share > 0.9 and found.relative_error == pytest.approx(error, rel=0.05)
        assert "a replay of its own instructions stands in" in " ".join(found.notes)


def first_cause(program, *tensors):
    cause = program.explain(*tensors, remedies=False).causes[0]
    return cause.op, cause.kind


def test_a_fault_in_place(up):
    with sfpusim.watch() as program:
        h = up(operands()[0] / 8)
        ttnn.gelu(h, fast_and_approximate_mode=True, output_tensor=h)
        result = ttnn.abs(h)
    assert first_cause(program, result) == ("ttnn.gelu", "approximation")


def test_a_scalar_that_the_op_rounds(up):
    with sfpusim.watch() as program:
        result = ttnn.add(up(torch.randint(-100, -96, (32, 64)).bfloat16()), 100.3)
    assert first_cause(program, result) == ("ttnn.add", "input-rounding")
    assert "100.3 becomes 100.5" in program.explain(result, remedies=False).causes[0].message


def test_an_example_starts_from_the_exact_value_and_a_line_says_where_its_call_is(up):
    x = torch.full((32, 32), 0.24)
    x[:, 0] = x[:, 16] = 4
    with sfpusim.watch() as program:
        result = up(x, ttnn.bfloat4_b)
    found = program.explain(result, pcc=0.9, max_ulp=0.01)
    assert "the exact 0.24, which earlier stages made 0.25, becomes 0." in found.causes[0].message
    assert re.search(r"  # line \d+, when called from line \d+$", found.remedies[0].paste[0])


def test_a_mean_that_rounds_its_factor(up):
    with sfpusim.watch() as program:
        result = ttnn.mean(up((torch.randn(32, 50) + 100).bfloat16()), dim=-1, keepdim=True)
    assert first_cause(program, result) == ("ttnn.mean", "input-rounding")
    assert "0.02 becomes 0.0198974609" in program.explain(result, remedies=False).causes[0].message  # 163 / 8192


@pytest.mark.parametrize("layers", [5, 60])
def test_a_fault_in_every_round_of_a_loop_is_one_cause(up, layers):
    rotation = up(torch.linalg.qr(torch.randn(64, 64)).Q.bfloat16())
    with sfpusim.watch() as program:
        h = up(operands()[0])
        for _ in range(layers):
            h = ttnn.matmul(h, rotation, compute_kernel_config=config(lofi=True))
    causes = program.explain(h, remedies=False).causes
    assert (causes[0].op, causes[0].kind) == ("ttnn.matmul", "fidelity") and causes[0].share > 0.9
    assert f"covers {layers} calls" in causes[0].message and "assumed" in causes[0].message
    assert sum(each.share for each in causes) == pytest.approx(1)


def test_no_stage_is_assumed_for_a_call_with_other_settings(up):
    rotation = up(torch.linalg.qr(torch.randn(64, 64)).Q.bfloat16())
    with sfpusim.watch() as program:
        h = up(operands()[0])
        for layer in range(10):
            h = ttnn.matmul(h, rotation, compute_kernel_config=config(lofi=layer % 2 == 0))
    rungs = program.explain(h, remedies=False).rungs
    assert {each.index for each in rungs if each.kind == "fidelity"} == {1, 3, 5, 7, 9}


def test_stages_are_followed_through_a_risc_v_cores_copies(up):
    """Without keepdim, a reader copies the sums out of their tiles one by one."""
    with sfpusim.watch() as program:
        result = ttnn.sum(up(operands()[0]), dim=-1)
    assert first_cause(program, result) == ("ttnn.sum", "pack-rounding")


def test_roundings_on_the_host(up, device):
    x = torch.randn(32, 64)
    with sfpusim.watch() as program:
        made = ttnn.abs(ttnn.Tensor(x, ttnn.bfloat16).to(ttnn.TILE_LAYOUT).to(device))
        stepped = up(ttnn.to_torch(up(x.bfloat16())) + 256)
    assert first_cause(program, made) == ("ttnn.Tensor", "input-rounding")
    assert first_cause(program, stepped) == ("torch.add", "input-rounding")


def test_numpy_between_two_ops_is_no_formula_of_theirs(up):
    with sfpusim.watch() as program:
        x, w = operands()
        reference = (x.double() @ w.double()).tanh().abs()
        h = ttnn.to_torch(ttnn.matmul(up(x), up(w), compute_kernel_config=config(lofi=True)))
        result = ttnn.abs(up(torch.from_numpy(np.tanh(h.float().numpy()))))
    cause = program.explain(result, reference, remedies=False).causes[0]
    assert (cause.op, cause.kind) == ("ttnn.from_torch", "op") and "from outside PyTorch" in cause.message


def test_the_result_that_is_explained_is_the_one_whose_check_failed(up):
    x, w = operands()
    alone = recorder.Recorder(__file__)
    with pytest.raises(AssertionError) as failure, alone.recording():
        reference = x.double() @ w.double()
        products = (ttnn.matmul(up(x), up(w), compute_kernel_config=config(lofi)) for lofi in (True, False, True))
        first, second, third = map(ttnn.to_torch, products)
        assert (first - reference).norm() < 0.1 * reference.norm()
        assert (third - reference).norm() < 0.1 * reference.norm()
        error = (second - reference).norm()
        assert error < 1e-6
    results = judged_results(alone.host.readings, alone.host, Checks(), chain.Meanings())
    assert run_document(alone, results, ending_of(failure.value, __file__))["result"] == 1


def test_the_reference_is_what_the_whole_result_is_compared_with(up):
    with sfpusim.watch() as program:
        x, w = operands()
        reference = x.double() @ w.double()
        result = ttnn.to_torch(ttnn.matmul(up(x), up(w), compute_kernel_config=config()))
        assert not torch.equal(result, x)
        assert all(
            torch.cosine_similarity(a, b.bfloat16(), dim=0) > 0.99 for a, b in zip(result, reference, strict=True)
        )
        error = (result - reference).norm() / reference.norm()
    found = program.explain(remedies=False)
    assert (found.golden, found.elements, found.relative_error) == ("reference", 2048, pytest.approx(float(error)))


def test_a_cast_before_the_upload_is_input_rounding(up):
    with sfpusim.watch() as program:
        x = torch.randn(32, 64)
        result = ttnn.to_torch(ttnn.abs(up(x.bfloat16())))
    assert [each.kind for each in program.explain(result, x.abs(), remedies=False).causes] == ["input-rounding"]
    assert list(program.explain(result, round_inputs=True).causes) == []


def test_equal_values_are_equally_right(up):
    x = torch.randint(0, 4, (1, 1, 32, 64)).bfloat16()
    with sfpusim.watch() as program:
        _, indices = ttnn.topk(up(x), 32, dim=-1)
    found = program.explain(indices, remedies=False)
    assert (found.passed, found.judged, found.loss) == (True, True, 0)


@pytest.mark.parametrize("faithful", [True, False])
def test_stages_divide_an_op_only_if_they_end_in_its_bits(up, monkeypatch, faithful):
    def stages(call, exact):
        edit = rerun.Edit({"compute_kernel_config": config()})
        precise, own = (rerun.rerun(call, edit=each).outputs[0].data.double() for each in (edit, None))
        return [
            inside.Stage("pack-rounding", None, [precise]),
            inside.Stage("fidelity", "k.h:7", [own if faithful else own + 1]),
        ]

    monkeypatch.setattr(inside, "stages", stages)
    x, w = operands()
    with sfpusim.watch() as program:
        y = ttnn.matmul(up(x), up(w), compute_kernel_config=config(lofi=True))
    found = program.explain(y, remedies=False)
    expected = [("fidelity", "k.h:7"), ("pack-rounding", None)] if faithful else [("op", None)]
    assert [(each.kind, each.kernel_source) for each in found.causes] == expected
    assert faithful != any("missed the device's bits" in note for note in found.notes)
    assert ("Inside the worst op" in found.html()) == faithful


def test_an_op_that_is_not_replayed_is_named_alone(up, monkeypatch):
    x, w = operands()
    with sfpusim.watch() as program:
        y = ttnn.matmul(up(x), up(w), compute_kernel_config=config(lofi=True))
    assert program.explain(y, remedies=False).causes[0].kind == "fidelity"
    monkeypatch.setattr(replay, "_MOST_ELEMENTS", 100)
    found = program.explain(y, remedies=False)
    assert [each.kind for each in found.causes] == ["op"]
    assert "too large to replay" in " ".join(found.notes)


def test_an_error_of_the_card_is_raised_by_its_op(up, monkeypatch):
    x, reports = up(torch.ones(32, 64)), iter([Activity()] * 2)
    with pytest.raises(sfpusim.CardError, match=r"ttnn.abs, line \d+: stuck"), recorder.hooks.unobserved():
        alone = recorder.Recorder(__file__)
        monkeypatch.setattr(recorder.card, "activity", lambda: next(reports, Activity(["stuck"])))
        with recorder.hooks.observing(alone._observe, alone=True):
            ttnn.abs(x)
    monkeypatch.undo()


@pytest.mark.parametrize(("used_device", "message"), [(False, "never opened a device"), (True, "read no tensor back")])
def test_a_program_with_nothing_to_check_is_told_so(device, used_device, message):
    document = run_document(recorder.Recorder("a.py"), [], Ending(), used_device)
    assert message in document["problem"] and not document["judged"]


def test_what_pcc_hides():
    torch.manual_seed(0)
    golden = torch.randn(64, 64, dtype=torch.float64)
    wild, nans = golden.clone(), golden.clone()
    wild[3, 4], nans[0, :5] = 9, torch.nan
    assert hidden_faults(golden, golden.bfloat16(), "bfloat16") == []
    assert "13% too small" in hidden_faults(golden, 0.87 * golden, "bfloat16")[0]
    assert not any("scaled" in note for note in hidden_faults(golden, golden.roll(1, 0), "bfloat16"))
    assert "0.25 too high" in hidden_faults(golden, golden + 0.25, "bfloat16")[0]
    assert "1 of 4,096 elements is wild. At [3, 4]" in hidden_faults(golden, wild, "bfloat16")[0]
    assert "lost 5 of" in hidden_faults(nans, golden, "bfloat16")[0]
    assert "in place of 5" in hidden_faults(golden, nans, "bfloat16")[0]
