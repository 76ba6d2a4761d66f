"""`card`, and `run`, `explain` and `doctor` on ttnn programs, as a user types them."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

OPENING = """import sys, torch, ttnn
device = ttnn.open_device(device_id=0)
up = lambda t: ttnn.from_torch(t, layout=ttnn.TILE_LAYOUT, device=device)
"""


@pytest.fixture
def card(sfpusim, ttnn_python, tmp_path):
    """`card --json`, with a cache of its own."""
    cache = {"SFPUSIM_CACHE": str(tmp_path / "cache")}
    return lambda *options, **env: sfpusim.json("card", "--python", ttnn_python, *options, env=cache | env)


@pytest.mark.parametrize(("arch", "chip"), [("wormhole", "WORMHOLE_B0"), ("p150", "BLACKHOLE")])
def test_the_library_has_its_board_and_descriptor_beside_it(card, build, arch, chip):
    found = card("--arch", arch)
    library = Path(found["library"]).resolve()
    assert library.read_bytes() == (build / "libsfpusim_card.so").read_bytes()
    assert library.with_name("board").read_text().strip() == arch
    assert f"arch_name: {chip}" in library.with_name("soc_descriptor.yaml").read_text()
    assert found["environment"]["TT_METAL_SIMULATOR"] == str(library)


def test_an_option_outranks_a_variable_and_that_outranks_a_default(card, build, monkeypatch):
    macros, slow = "TT_METAL_DISABLE_SFPLOADMACRO", "TT_METAL_SLOW_DISPATCH_MODE"
    monkeypatch.delenv(macros, raising=False)
    plain = card(TT_METAL_CACHE="/mine")["environment"]
    assert (plain["TT_METAL_CACHE"], plain[slow], plain.get(macros)) == ("/mine", "1", None)
    chosen = card("--dispatch", "fast", "--threads", 3, "--ignore-hazards", SFPUSIM_THREADS="7", **{slow: "1"})
    assert [chosen["environment"].get(name) for name in (slow, "SFPUSIM_THREADS", "SFPUSIM_IGNORE_HAZARDS")] == [
        None,
        "3",
        "1",
    ]
    assert card("--simulator", build / "libsfpusim_card.so")["environment"][macros] == "1"
    assert card(GLIBC_TUNABLES="glibc.malloc.check=3")["environment"]["GLIBC_TUNABLES"] == "glibc.malloc.check=3"
    assert card("--hardware", TT_METAL_SIMULATOR="/old.so")["library"] is None


def test_many_processes_can_make_the_folder_at_once(sfpusim, ttnn_python, tmp_path):
    command = [sfpusim.path, "card", "--json", "--python", ttnn_python]
    environment = os.environ | {"SFPUSIM_CACHE": str(tmp_path)}
    running = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(6)]
    assert len({json.loads(each.communicate()[0])["library"] for each in running}) == 1
    assert len(list((tmp_path / "cards").iterdir())) == 1


def test_card_passes_on_the_words_and_the_status(sfpusim, ttnn_python):
    script = 'echo "$@"; test -f "$TT_METAL_SIMULATOR" && exit 7'
    done = sfpusim("card", "--python", ttnn_python, "--", "sh", "-c", script, "-", "--json", "--", "a b", status=(7,))
    assert done.stdout == "--json -- a b\n"


def test_card_takes_the_ttnn_of_the_command(sfpusim, ttnn_python):
    sfpusim("card", "--python", sys.executable, "--", ttnn_python, "-c", "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("card", "either a command"),
        ("card -- no-such-command", "cannot start no-such-command"),
        ("card --json --arch grayskull", "not on 'grayskull'"),
        ("card --json --dispatch quick", "slow or fast"),
        ("card --json --simulator none.so", "no file none.so"),
        ("card --json --simulator none.so --hardware", "give one"),
        ("run none.py", "none.py: No such file"),
        ("run none.py --dtype float32", "--dtype does not apply to a ttnn program"),
        ("run none.py --pcc 2", "--pcc must be from -1 to 1"),
        ("run exp --hardware", "applies only to a ttnn program"),
    ],
)
def test_bad_usage(sfpusim, ttnn_python, words, message):
    first, *rest = words.split()
    assert message in sfpusim.error(first, *([] if "exp" in rest else ["--python", ttnn_python]), *rest)


def test_an_interpreter_without_ttnn_gets_advice(sfpusim, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    bare = tmp_path / "bare/bin/python"
    (tmp_path / "a.py").write_text("")
    assert "pip install ttnn" in sfpusim.error("run", "a.py", "--python", bare)
    assert "cannot start /no/python" in sfpusim.error("run", "a.py", "--python", "/no/python")
    found = sfpusim.json("doctor", "--python", bare)["ttnn"]
    assert not found["installed"] and "pip install ttnn" in found["problem"]


def test_doctor_finds_python3_on_the_path(sfpusim):
    assert "cannot start" not in sfpusim("doctor", status=(0, 1), env={"PATH": "/usr/bin:/bin"}).stdout


def test_doctor_runs_an_op(sfpusim, ttnn_python):
    found = sfpusim.json("doctor", "--python", ttnn_python)["ttnn"]
    assert (found["ready"], found["version"]) == (True, "0.81.1")


def test_run_keeps_the_programs_output_and_leaves_nothing_behind(sfpusim, ttnn_python, tmp_path):
    (tmp_path / "a.py").write_text(
        OPENING + "print(sys.argv)\nttnn.to_torch(ttnn.abs(up(torch.full((32, 64), -1.5).bfloat16())))\n"
    )
    done = sfpusim("run", "a.py", "--python", ttnn_python, "--json", "--max-ulp", 0, "--", "--pcc", "x")
    report = json.loads(done.stdout)
    assert "['a.py', '--pcc', 'x']" in done.stderr
    assert [(op["op"], op["line"]) for op in report["ops"]] == [("ttnn.from_torch", 5), ("ttnn.abs", 5)]
    assert report["ops"][1]["sha256"] == hashlib.sha256(b"\xc0\x3f" * 2048).hexdigest()
    assert (report["passed"], report["judged"], report["ttnn"], report["arch"]) == (True, True, "0.81.1", "wormhole")
    assert os.listdir(tmp_path) == ["a.py"]


def test_a_program_that_raises_keeps_its_traceback(sfpusim, ttnn_python, tmp_path):
    (tmp_path / "a.py").write_text(OPENING + "print('so far')\n1 / 0\n")
    done = sfpusim("explain", "a.py", "--python", ttnn_python, status=(2,))
    assert done.stdout == "so far\n"
    assert done.stderr.startswith(f'Traceback (most recent call last):\n  File "{tmp_path}/a.py", line 5')
    assert done.stderr.count("sfpusim") == 1
    assert "stopped at line 5, before it read anything back: ZeroDivisionError" in done.stderr


def test_explain_gives_a_page_in_which_the_users_text_stays_text(sfpusim, ttnn_python, data, tmp_path):
    (tmp_path / "<b>.py").write_text((data / "ttnn/planted/06_gelu_mlp.py").read_text())
    text = sfpusim("explain", "<b>.py", "--python", ttnn_python, "--html", "page.html").stdout
    assert "ttnn.gelu, line 13" in text
    assert "h = ttnn.gelu(h, fast_and_approximate_mode=False)" in text
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;.py" in page and "<b>.py" not in page
    assert all(part in page for part in ("The ops in order", "Where the error is", "fast_and_approximate_mode=False"))
