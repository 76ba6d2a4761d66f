"""Runs the examples in the README and docs/. With SFPUSIM_UPDATE_DOCS=1, it rewrites the output that they show.

A `console` block holds commands after "$ ", each followed by its standard output, exactly. A last line of "..." stands
for the rest of it. A `python` block runs in one interpreter with the page's other ones, as a doctest if it has prompts.
An `sh` block holds make targets, which .ci/run must run. A block marked `file=NAME` is first saved as that file. The
words `toolchain`, `torch` and `ttnn` mark what a block needs. Commands in prose and in `yaml` blocks are run too, with
an example for each word in capitals, and must reach a result or a verdict.
"""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

pytestmark = pytest.mark.unsanitized


def blocks(page):
    found = re.findall(r"^```([^\n]*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(info.split(), body) for info, body in found]


def code_in_prose(page):
    return re.findall(r"`([^`]+)`", re.sub(r"(?ms)^```.*?^```$", "", page.read_text()))


def commands(body):
    """Each command, with its continuation lines, and the lines shown under it."""
    for part in re.split(r"(?m)^\$ ", body)[1:]:
        command, _, output = re.split(r"(?<!\\)(\n|\Z)", part, maxsplit=1)
        yield command, output.splitlines()


def as_shown(output, shown):
    """The lines of the output, cut where the page cuts it."""
    lines = [line.rstrip() for line in output.splitlines()]
    return [*lines[: len(shown) - 1], "..."] if shown[-1:] == ["..."] and 1 < len(shown) <= len(lines) else lines


def test_only_the_end_of_an_output_may_be_left_out():
    for shown in (["a 1", "b 2", "c 3"], ["a 1", "..."]):
        assert as_shown("a 1\nb 2\nc 3\n", shown) == shown
    for shown in ([], ["..."], ["a 1"], ["a  1", "..."], ["b 2", "..."], ["a 1", "...", "c 3"], ["a ...", "..."]):
        assert as_shown("a 1\nb 2\nc 3\n", shown) != shown
    assert list(commands("$ a \\\n  b\nout\n$ c\n")) == [("a \\\n  b", ["out"]), ("c", [])]


def run(command, folder, environment):
    return subprocess.run(["bash", "-c", command], cwd=folder, env=environment, text=True, capture_output=True)


def transcript(body, folder, environment):
    """A console block with the output that its commands give now."""
    lines = []
    for command, shown in commands(body):
        done = run(f"set -o pipefail; {command}", folder, environment)
        assert done.returncode in (0, 1), f"$ {command}\n{done.stdout}{done.stderr}"
        assert done.stdout or done.returncode == 0, f"$ {command}\n{done.stderr}"
        lines += [f"$ {command}", *as_shown(done.stdout, shown)]
    return "\n".join(lines) + "\n"


def runnable(page):
    return any(info[:1] in (["console"], ["python"]) for info, _ in blocks(page))


def environment_with(build, interpreter):
    path = os.pathsep.join([str(build), str(interpreter.parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "PYTHONPATH": str(build / "python"), "COLUMNS": "80"}


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_examples(page, build, tmp_path, sfpusim, request):
    needs_ttnn = any("ttnn" in info for info, _ in blocks(page))
    interpreter = request.getfixturevalue("ttnn_python") if needs_ttnn else Path(sys.executable)
    environment = environment_with(build, interpreter)
    environment["PYTEST_ADDOPTS"] = "-p sfpusim.pytest_plugin"
    doctor = sfpusim.json("doctor")
    tt_metal = doctor["sfpi_ready"] and doctor["toolchain"]["tt_metal"]
    if tt_metal and not needs_ttnn:
        environment["TT_METAL_HOME"] = tt_metal
    lacking = set() if tt_metal else {"toolchain"}
    lacking |= {"torch"} if importlib.util.find_spec("torch") is None else set()
    shutil.copytree(ROOT / "examples", tmp_path / "examples")

    python = []
    for info, body in blocks(page):
        if name := next((word[5:] for word in info if word.startswith("file=")), None):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(body)
        elif lacking.intersection(info):
            continue
        elif info[:1] == ["python"]:
            python.append(body if body.startswith(">>>") else f">>> exec({body!r})\n")
        elif info[:1] == ["console"]:
            real = transcript(body, tmp_path, environment)
            if os.environ.get("SFPUSIM_UPDATE_DOCS"):
                page.write_text(page.read_text().replace(f"\n{body}```", f"\n{real}```"))
            else:
                assert real == body
    if python:
        (tmp_path / "page.txt").write_text("\n".join(python))
        done = run(f"{shlex.quote(sys.executable)} -m doctest page.txt", tmp_path, environment)
        assert done.returncode == 0, done.stdout + done.stderr
    if skipped := lacking.intersection(word for info, _ in blocks(page) for word in info):
        pytest.skip(f"the other examples passed, but some need: {', '.join(skipped)}")


PLACEHOLDERS = {
    **{"OP": "log", "OP...": "log exp", "[OP...]": "neg", "CHIP": "blackhole", "DTYPE": "float32"},
    **{"DATE": "2025-09", "YYYY-MM": "2025-09", "KERNEL": "k.h --call 'k()'", "EXPR": "'1.5 * x'", "LO:HI": "1:2"},
    **{"PROGRAM.py": "script.py", "OLD": "python3", "NEW": "python3", "COMMAND": "true", "FILE": "ask.jsonl"},
}
FILES = {
    "ask.jsonl": '{"a": "3f800000", "b": "40000000", "c": "00000000"}',
    "k.h": '#include "sfpi.h"\nusing namespace sfpi;\n'
    "inline void k() { for (int i = 0; i < 8; i++) dst_reg[0] = vFloat(dst_reg[0]) * /*fit*/ 1.4f, dst_reg++; }",
    "script.py": "import torch, ttnn\n"
    "device = ttnn.open_device(device_id=0)\n"
    "x = ttnn.to_device(ttnn.from_torch(torch.eye(32).bfloat16(), layout=ttnn.TILE_LAYOUT), device)\n"
    "ttnn.to_torch(ttnn.neg(x))",
}


def other_commands(page):
    """Those outside `console` blocks. A lone name such as `sfpusim explain` only names a command."""
    steps = [re.findall(r"run: (.*)", body) for info, body in blocks(page) if info == ["yaml"]]
    examples = PLACEHOLDERS | ({"OP": "rand"} if page.name == "random.md" else {})
    for words in map(str.split, code_in_prose(page) + [step for job in steps for step in job]):
        if words[0] == "sfpusim" and (words[2:] or words[1:] in (["list"], ["doctor"])):
            yield " ".join(examples.get(word, word) for word in words)


@pytest.mark.parametrize("command", sorted({command for page in PAGES for command in other_commands(page)}))
def test_the_commands_in_prose_and_jobs_run(command, build, tmp_path, ttnn_python):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text + "\n")
    np.save(tmp_path / "card.npy", np.random.default_rng(0).random(4096, np.float32))
    shutil.copytree(ROOT / "traces/prod", tmp_path / "traces")
    done = run(command, tmp_path, environment_with(build, ttnn_python))
    assert done.returncode == 0 or (done.returncode == 1 and "FAIL" in done.stdout), done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_ci_runs_the_shell_blocks(page):
    targets = " ".join(re.findall(r"(?m)^make (.*)", (ROOT / ".ci/run").read_text())).split()
    lines = {line.split("#")[0].strip() for info, body in blocks(page) if info == ["sh"] for line in body.splitlines()}
    assert lines <= {f"make {target}" for target in targets}


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", page)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        assert not anchor or anchor in anchors(target.read_text()), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_commands_and_options_in_prose_exist(build):
    def help_of(*words):
        return subprocess.run([*words, "--help"], capture_output=True, text=True, check=True).stdout

    def subcommands(*words):
        return re.findall(r"(?m)^  ([a-z]+) ", help_of(build / "sfpusim", *words).partition("Subcommands:")[2])

    names = [(name, *inner) for name in subcommands() for inner in [(), *zip(subcommands(name))]]
    options = {" ".join(name): set(re.findall(r"--[\w-]+", help_of(build / "sfpusim", *name))) for name in names}
    anywhere = set().union(*options.values(), re.findall(r"--[\w-]+", help_of(build / "sfpusim-bench")))
    anywhere |= {"--version", "--verify-lib-path"}  # The second is an option of TOSA's own tools.
    for page in PAGES:
        for words in map(str.split, code_in_prose(page)):
            named = {re.match(r"--[\w-]*", word)[0] for word in words if re.match(r"--(?!sfpusim)\w", word)}
            rest = words[1:] if words[0] == "sfpusim" else words
            command = next((name for name in (" ".join(rest[:2]), " ".join(rest[:1])) if name in options), None)
            assert command or rest is words or not rest, f"{page.name}: {' '.join(words)}"
            if command or words[0].startswith("--"):
                assert named <= options.get(command, anywhere), f"{page.name}: {' '.join(words)}"
