"""Tests of `sfpusim.watch`. They need ttnn, so test_plugin.py runs them in its interpreter."""

import random

import pytest
import sfpusim
import torch
import ttnn
from sfpusim.program import chain, inside, recorder, rerun
from sfpusim.program.card import Activity
from sfpusim.program.hidden import hidden_faults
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
        kind = choices.randrange(3)
        if kind == 0:
            h = ttnn.gelu(h)
        elif kind == 1:
            h = h + up(torch.randn(32, 64))
        else:
            h = ttnn.matmul(h, up(torch.randn(64, 64) / 8), compute_kernel_config=config(choices.random() < 0.3))
        h = ttnn.reshape(h, (32, 64)) if step in idle else h
    return ttnn.to_torch(h)


@pytest.mark.parametrize("seed", range(3))
def test_recording_changes_no_bit_and_an_idle_op_no_share(up, seed):
    shares = []
    with recorder.hooks.unobserved():
        plain = random_program(up, seed)
    for idle in ((), (1, 4, 7)):
        with sfpusim.watch() as program:
            result = random_program(up, seed, idle)
        assert torch.equal(result, plain)
        shares.append([(each.op, each.line, each.share) for each in program.explain(result, remedies=False).causes])
    assert shares[0] == shares[1]
    assert sum(share for _, _, share in shares[0]) == pytest.approx(1)
    assert all(0 < share <= 1 for _, _, share in shares[0])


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
    monkeypatch.setattr(inside, "_MOST_ELEMENTS", 100)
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
    assert "0.25 too high" in hidden_faults(golden, golden + 0.25, "bfloat16")[0]
    assert "1 of 4,096 elements is wild. At [3, 4]" in hidden_faults(golden, wild, "bfloat16")[0]
    assert "lost 5 of" in hidden_faults(nans, golden, "bfloat16")[0]
    assert "in place of 5" in hidden_faults(golden, nans, "bfloat16")[0]
