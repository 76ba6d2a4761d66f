import html.parser
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sfpusim
from sfpusim import ttnn

X = np.random.default_rng(0).uniform(0.05, 0.95, (40, 50)).astype(np.float32)


def command(*arguments, cwd=None):
    return subprocess.run([sys.executable, "-m", "sfpusim", *arguments], capture_output=True, text=True, cwd=cwd)


def test_the_logit_case_is_explained(logit_case):
    result = sfpusim.explain("logit", "uniform:0:0.99", **logit_case)
    assert result.pcc == pytest.approx(-0.712139467, abs=1e-8)
    assert (result.causes[0].kind, result.passed, bool(result)) == ("formula", False, False)
    assert any(remedy.passed and "2024-03" in remedy.change for remedy in result.remedies)
    assert "PCC: -0.712139467" in str(result)


def test_the_logit_case_from_a_torch_tensor(torch):
    torch.manual_seed(7340822)
    x = torch.Tensor(size=(9, 5, 160, 96)).uniform_(0, 0.99)
    result = sfpusim.explain("logit", x, arch="wormhole", release="2023-12", eps=0.64453125, remedies=False)
    assert result.pcc == pytest.approx(-0.712139467, abs=1e-8)


@pytest.mark.parametrize(
    "values",
    [X, X.astype(">f8"), X.astype(np.float16), np.asfortranarray(X), X[::-2, 3:], X.tolist(), X[0, 0], X[:0], X > 0.5],
    ids=["plain", "big-endian", "half", "fortran", "strided", "lists", "scalar", "empty", "bool"],
)
def test_any_array_is_read_as_its_values(values):
    output = sfpusim.run("identity", values, dtype=np.float32).output
    assert output.shape == np.shape(values)
    assert np.array_equal(output, np.asarray(values, np.float32))


def test_any_tensor_is_read_as_its_values(torch):
    x = torch.from_numpy(X)
    for tensor in (x.bfloat16().T, x.clone().requires_grad_(), x.half(), x.bfloat16()[0, 0], (9 * x).long()):
        output = sfpusim.run("identity", tensor, dtype=torch.float32).output
        assert np.array_equal(output, tensor.detach().float().numpy())


def test_non_finite_figures_are_floats_and_the_json_is_kept():
    result = sfpusim.run("neg", [1.0, 2.0, math.nan])
    assert math.isnan(result.max_atol)
    assert result.to_dict()["max_atol"] == "nan"


def test_a_golden_may_be_a_function_an_array_or_an_expression():
    expected = sfpusim.run("exp", X).pcc
    for golden in (np.exp, np.exp(X), "exp(x)"):
        assert sfpusim.run("exp", X, golden=golden).pcc == pytest.approx(expected, abs=1e-9)
    assert sfpusim.run("exp", X, golden=lambda x: -np.exp(x)).pcc < -0.99


def test_a_torch_golden_and_a_cards_output(torch):
    x = torch.from_numpy(X).bfloat16()
    card = torch.from_numpy(sfpusim.run("log", x, release="2025-06").output).bfloat16()
    assert sfpusim.explain("log", x, release="2025-06", device_output=card, golden=torch.log).device_matches
    assert not sfpusim.explain("log", x, device_output=card, golden=lambda t: t.log()).device_matches


def test_a_function_is_recorded_and_explained():
    def scaled_ratio(a, b, gain):
        return ttnn.reciprocal(b) * a * gain

    result = sfpusim.explain(scaled_ratio, X, "uniform:1:2", gain=2, golden=lambda a, b: 2 * a / b, release="2023-12")
    assert result.op == "scaled_ratio"
    assert np.array_equal(result.output, sfpusim.run("recip(y) * x * 2", X, "uniform:1:2", release="2023-12").output)
    assert result.pcc > 0.999


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sfpusim.run("lgo", X), sfpusim.UsageError, "did you mean 'log'"),
        (lambda: sfpusim.run("log", X, arch="pentium"), ValueError, "unknown chip"),
        (lambda: sfpusim.run("log", X, arhc="wh"), sfpusim.UsageError, "'arhc' is not an option"),
        (lambda: sfpusim.run("log", "gone.npy"), sfpusim.InputError, "gone.npy"),
        (lambda: sfpusim.run("log", X + 1j), sfpusim.InputError, "real numbers"),
        (lambda: sfpusim.run("log", None), sfpusim.InputError, "real numbers"),
        (lambda: sfpusim.run("log", X, arch="gs", dtype="fp32"), sfpusim.UnsupportedError, "(?i)grayskull"),
        (lambda: sfpusim.explain(X), sfpusim.UsageError, "name its op"),
        (lambda: sfpusim.sweep("log", range=1), sfpusim.UsageError, "range"),
    ],
)
def test_errors_are_exceptions(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_results_show_as_html_and_users_text_stays_text(tmp_path):
    path = tmp_path / "<script>.op"
    path.write_text("return log(x)")
    for result in (sfpusim.run(path, X), sfpusim.explain(path, X), sfpusim.compare(path, X), sfpusim.sweep(path)):
        tags = []
        parser = html.parser.HTMLParser()
        parser.handle_starttag = lambda tag, _, tags=tags: tags.append(tag)
        parser.feed(result._repr_html_() + result.html())
        assert tags[0] in ("pre", "iframe")
        assert "script" not in tags
        assert "&lt;script&gt;.op" in result.html()


def test_compare():
    table = sfpusim.compare(["log", ttnn.exp], X, arch=["wh", "bh"], release="2025-06,2026-09")
    assert len(table.rows) == 8
    assert table.rows[0].pcc == sfpusim.run("log", X, release="2025-06").pcc
    assert len(table.csv().splitlines()) == 9


def test_verify():
    config = {"tensors": {"out": {"mode": "ULP", "data_type": "FP32", "ulp_info": {"ulp": 1}}}}
    reference = np.array([1.0, 2.0])
    assert sfpusim.verify(config, reference, np.float32([1 + 2**-23, 2]))
    assert not sfpusim.verify(config, reference, np.float32([1 + 2**-22, 2]))


def test_rng():
    assert sfpusim.rng("uniform_exact", low=32.25, high=33, shape=(256, 256))
    assert sfpusim.rng("rand", low=32.25, high=33, shape=(256, 256), release="2025-12").out_of_range > 0


def test_traces(tmp_path):
    kernel = tmp_path / "my.op"
    kernel.write_text("return x + 1")
    sfpusim.record_trace(kernel, X, output=tmp_path / "t.json")
    assert sfpusim.replay_traces(tmp_path)
    kernel.write_text("return x + 2")
    assert "<failure" in sfpusim.replay_traces([tmp_path / "t.json"]).junit()
    assert sfpusim.replay_traces(tmp_path, update=True)
    assert sfpusim.replay_traces(tmp_path)


def test_calls_from_several_threads_agree():
    def work(seed):
        return sfpusim.explain("logit", "uniform:0:1", eps=0.2, seed=seed % 2, shape=(64, 64), release="2024-03")

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(8)))
    assert results == [work(0), work(1)] * 4


INTERRUPTED = """
import os, signal, threading, sfpusim
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIGINT ignored.
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    sfpusim.sweep("tanh(" * 100 + "x" + ")" * 100, dtype="float32", threads=1)
except KeyboardInterrupt:
    print("stopped", sfpusim.run("neg").passed)
"""


def test_ctrl_c_stops_a_long_call_while_other_threads_run():
    # The sweep would take hours, and the timer's thread can only send the signal if the call has let go of the GIL.
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True, timeout=300)
    assert done.stdout == "stopped True\n"


def test_the_package_holds_the_command():
    assert '"passed": true' in command("run", "log", "--json").stdout
    assert command("run", "log", "--pcc", "1").returncode == 1
    assert command("run", "lgo").returncode == 2


class Intruder:
    def __reduce__(self):
        return os.mkdir, ("intruded",)


@pytest.mark.parametrize("name", ["x.bin", "x.ckpt", "x", "x.safetensors", "x.npy"])
@pytest.mark.parametrize("zipped", [True, False])
def test_a_pytorch_file_is_known_by_its_contents(torch, tmp_path, monkeypatch, name, zipped):
    monkeypatch.chdir(tmp_path)
    torch.save({"a": torch.tensor([-1.5, 2]), "b": torch.tensor([1.5, 2])}, name, _use_new_zipfile_serialization=zipped)
    result = sfpusim.run("abs", f"{name}:a", golden=f"{name}:b")
    assert (result.elements, result.max_atol) == (2, 0)
    torch.save(Intruder(), name, _use_new_zipfile_serialization=zipped)
    with pytest.raises(sfpusim.InputError, match="weights-only"):
        sfpusim.run("abs", name)
    assert not (tmp_path / "intruded").exists()


def test_the_command_reads_pt_files_and_runs_none_of_their_code(torch, tmp_path):
    torch.save(torch.from_numpy(X).bfloat16(), tmp_path / "x.pt")
    torch.save({"layer": {"a": torch.ones(2), "b": torch.zeros(3)}}, tmp_path / "model.pth")
    torch.save(Intruder(), tmp_path / "bad.pt")
    command("run", "neg", "--input", "x.pt", "--output", "y.npy", cwd=tmp_path)
    assert np.array_equal(np.load(tmp_path / "y.npy"), -torch.from_numpy(X).bfloat16().float().numpy())
    assert sfpusim.run("neg", f"{tmp_path}/model.pth:layer.b").elements == 3
    with pytest.raises(sfpusim.InputError, match="layer.a, layer.b"):
        sfpusim.run("neg", tmp_path / "model.pth")
    refused = command("run", "neg", "--input", "bad.pt", cwd=tmp_path)
    assert (refused.returncode, (tmp_path / "intruded").exists()) == (2, False)
    assert "weights-only" in refused.stderr
