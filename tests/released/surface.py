"""Reads what a build offers to programs, in the form in which tests/data/released/ keeps it.

A surface maps each owner, such as a command or a class, to a list of words. To record a release:

    python tests/released/surface.py BUILD tests/data/released/version-N
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False, **options)
    assert done.returncode == 0, f"{command}: status {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
    return done.stdout


def python(build, *arguments, **options):
    """Runs Python with the package of this build."""
    return output(sys.executable, *arguments, env=os.environ | {"PYTHONPATH": str(build / "python")}, **options)


def entries(path):
    """The "OWNER: TEXT" lines of a file."""
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return [(owner, text.strip()) for owner, _, text in (line.partition(":") for line in lines)]


def load(path):
    return {owner: text.split() for owner, text in entries(path)}


def save(path, surface):
    path.write_text("".join(" ".join([f"{owner}:", *surface[owner]]) + "\n" for owner in sorted(surface)))


def promises(parameters):
    """What a caller may rely on in a signature, and the arguments that a caller must give."""
    offered, required = set(), set()
    for position, word in enumerate(parameters):
        name, _, default = word.partition("=")
        if name.startswith("*") and name != "*":
            offered.add("**keywords" if name.startswith("**") else "*arguments")
        if name.startswith("*") or name == "/":
            continue
        before = parameters[:position]
        by_name = [] if "/" in parameters[position:] else [f"keyword {name}"]
        by_place = [] if any(w.startswith("*") for w in before) else [f"argument {position - before.count('/') + 1}"]
        ways = by_place + by_name
        offered.update(ways, [" as ".join(ways)], [f"{way}={default}" for way in ways if default])
        if not default:
            required.add(frozenset(ways))
    return offered, required


def broken(released, today):
    """Each thing that was released and is not there today. An owner that ends in "()" holds a signature."""
    found = []
    for owner, words in released.items():
        if owner not in today:
            found.append(f"{owner} is gone")
        elif owner.endswith("()"):
            (offered, required), (offers, requires) = promises(words), promises(today[owner])
            found += [f"{owner} lacks {promise}" for promise in sorted(offered - offers)]
            added = [ways for ways in requires if not any(old <= ways for old in required)]
            found += sorted(f"{owner} now requires {max(ways)}" for ways in added)
        else:
            found += [f"{owner} lacks {word}" for word in words if word not in today[owner]]
    return found


def options(build, command=()):
    """Each command's options, from its help. "=" marks one that takes a value; "<1>" is the first positional."""
    words, below, section, positionals = [], {}, "", 0
    for line in output(build / "sfpusim", *command, "--help").splitlines():
        if line[:1].strip():
            section = line.lower()
        elif section == "subcommands:" and (match := re.match(r"  (\w\S*)", line)):
            below |= options(build, (*command, match[1]))
        elif section == "positionals:" and re.match(r"  \S", line):
            positionals += 1
            words.append(f"<{positionals}>")
        elif match := re.match(r" {2,10}(-[\w-]+(?:, *-[\w-]+)*)( (?!REQUIRED)\S)?", line):
            words += [name.strip() + ("=" if match[2] else "") for name in match[1].split(",")]
    return {" ".join(["sfpusim", *command]): sorted(words)} | below


def key_paths(value, path, found):
    if isinstance(value, dict):
        found[path] = sorted({*found.get(path, ()), *value})
        for key, item in value.items():
            key_paths(item, f"{path}.{key}", found)
    elif isinstance(value, list):
        for item in value:
            key_paths(item, f"{path}[]", found)
    return found


def calls(build, folder):
    """The exit status and the JSON keys of each line of calls.txt. It writes into `folder`."""
    found = {}
    for name, line in entries(folder / "calls.txt"):
        command = [build / "sfpusim", *shlex.split(line)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600, check=False)
        if not name.endswith("?"):
            found[f"{name} exits"] = [str(done.returncode)]
        if "--json" in command and done.stdout:
            key_paths(json.loads(done.stdout), f"{name.removesuffix('?')} $", found)
    # Whether there is a toolchain depends on the machine.
    return {owner: words for owner, words in found.items() if "$.toolchain" not in owner}


def ops(build):
    listed = json.loads(output(build / "sfpusim", "list", "--json"))
    return {"ops": sorted(name for op in listed["ops"] for name in [op["name"], *op["aliases"]])}


def python_names(build):
    return json.loads(python(build, HERE / "python_names.py"))


def symbols(build):
    """Without the weak ones, which are whatever the compiler took from the standard library's templates."""
    found = {}
    for library in ("libsfpusim.so", "libsfpusim_tosa.so"):
        rows = map(str.split, output("nm", "-D", "--defined-only", build / library).splitlines())
        found[library] = sorted(name for _, kind, name in rows if kind == "T")
    return found


def installed(build, prefix):
    """Without the docs' pages, the bundled libraries, and names that hold the version or the build type."""
    output("cmake", "--install", build, "--prefix", prefix)
    found = {}
    for path in sorted(path.relative_to(prefix) for path in prefix.rglob("*") if path.is_file()):
        if not re.search(r"^share/doc/sfpusim/docs/|^lib/sfpusim/|\.so\.\d|Config-\w+\.cmake$", str(path)):
            found.setdefault(f"{path.parent}/", []).append(path.name)
    package = "".join(path.read_text() for path in prefix.glob("lib/cmake/sfpusim/*.cmake"))
    return found | {"CMake targets": sorted(re.findall(r"add_(?:library|executable)\((\S+)", package))}


def record(build, release):
    with tempfile.TemporaryDirectory() as scratch:
        surfaces = {
            "options": options(build),
            "calls": calls(build, shutil.copytree(release, Path(scratch, "release"))),
            "ops": ops(build),
            "python": python_names(build),
            "symbols": symbols(build),
            "installed": installed(build, Path(scratch, "prefix")),
        }
    (release / "surface").mkdir()  # Fails for a release that is already recorded.
    for name, surface in surfaces.items():
        save(release / "surface" / f"{name}.txt", surface)


if __name__ == "__main__":
    record(*(Path(argument).resolve() for argument in sys.argv[1:]))
