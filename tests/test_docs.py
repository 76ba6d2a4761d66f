"""Runs the examples in the README and docs/.

A `console` block holds commands after "$ ", and lines that their output must have in that order; "..." stands for
anything. A `python` block runs in one interpreter with the page's other ones, as a doctest if it has prompts. A block
marked `file=NAME` is first saved as that file. The words `toolchain`, `torch` and `ttnn` mark what a block needs.
"""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

pytestmark = pytest.mark.unsanitized


def blocks(page):
    found = re.findall(r"^( *)```([^\n]*)\n(.*?)^\1```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(info.split(), re.sub(f"(?m)^{margin}", "", body)) for margin, info, body in found]


def missing_line(expected, output):
    """The first expected line that the output lacks. Runs of blanks count as one."""
    text = " ".join(output.split())
    position = 0
    for line in expected:
        for piece in " ".join(line.split()).split("..."):
            position = text.find(piece.strip(), position)
            if position < 0:
                return line
            position += len(piece.strip())
    return None


def commands(body):
    """Each command, with its continuation lines, and what it should print."""
    for part in re.split(r"(?m)^\$ ", body)[1:]:
        command, _, output = re.split(r"(?<!\\)(\n|\Z)", part, maxsplit=1)
        yield command, output.splitlines()


def test_a_wrong_line_is_found():
    assert missing_line(["a  1", "...", "c ... 3"], "a 1\nb 2\nc and 3\n") is None
    assert missing_line(["b 2", "a 1"], "a 1\nb 2\n") == "a 1"
    assert list(commands("$ a \\\n  b\nout\n$ c\n")) == [("a \\\n  b", ["out"]), ("c", [])]


def run(command, folder, environment):
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def runnable(page):
    return any(info[:1] in (["console"], ["python"]) for info, _ in blocks(page))


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_examples(page, build, tmp_path, sfpusim, request):
    needs_ttnn = any("ttnn" in info for info, _ in blocks(page))
    interpreter = request.getfixturevalue("ttnn_python") if needs_ttnn else Path(sys.executable)
    path = os.pathsep.join([str(build), str(interpreter.parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(build / "python")}
    environment["PYTEST_ADDOPTS"] = "-p sfpusim.pytest_plugin"
    doctor = sfpusim.json("doctor")
    tt_metal = doctor["sfpi_ready"] and doctor["toolchain"]["tt_metal"]
    if tt_metal and not needs_ttnn:
        environment["TT_METAL_HOME"] = tt_metal
    lacking = set() if tt_metal else {"toolchain"}
    lacking |= {"torch"} if importlib.util.find_spec("torch") is None else set()

    python = []
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for info, body in blocks(page):
        if name := next((word[5:] for word in info if word.startswith("file=")), None):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(body)
        elif lacking.intersection(info):
            continue
        elif info[:1] == ["python"]:
            python.append(body if body.startswith(">>>") else f">>> exec({body!r})\n")
        elif info[:1] == ["console"]:
            for command, expected in commands(body):
                done = run(command, tmp_path, environment)
                assert missing_line(expected, done.stdout) is None, f"$ {command}\n{done.stdout}"
                assert done.returncode in (0, 1) or expected, f"$ {command}\n{done.stdout}"
    if python:
        (tmp_path / "page.txt").write_text("\n".join(python))
        options = "-o ELLIPSIS -o NORMALIZE_WHITESPACE"
        done = run(f"{shlex.quote(sys.executable)} -m doctest {options} page.txt", tmp_path, environment)
        assert done.returncode == 0, done.stdout
    if skipped := lacking.intersection(word for info, _ in blocks(page) for word in info):
        pytest.skip(f"the other examples passed, but some need: {', '.join(skipped)}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
