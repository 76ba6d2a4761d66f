"""The commands. cli/program.cpp has checked their options, and passes each as --name=value.

A program runs in a process of its own, so that a crash there still gets a message.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from ..errors import Error, InputError, UsageError
from . import diff, environment, op, timing
from .native import PACKAGE, Document, plain, render
from .settings import Checks, Target

_ONE_OP = """
import torch, ttnn
device = ttnn.open_device(device_id=0)
x = torch.linspace(1, 2, 1024).reshape(32, 32).bfloat16()
ttnn.to_torch(ttnn.log(ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device)))
ttnn.close_device(device)
"""


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sfpusim")
    parser.add_argument("command")
    for name in ("--answer", "--dtype", "--markdown", "--junit"):
        parser.add_argument(name)
    for name in ("--program", "--arch", "--simulator", "--dispatch", "--html", "--timeline"):
        parser.add_argument(name)
    for name in ("--hardware", "--ignore-hazards", "--round-inputs", "--no-remedies", "--write-program", "--json"):
        parser.add_argument(name, action="store_true")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--pcc", type=float)
    parser.add_argument("--max-ulp", type=float)
    end = words.index("--")
    return parser.parse_args(words[:end], argparse.Namespace(rest=words[end + 1 :]))


def _target(options: argparse.Namespace, cycles: bool = False) -> Target:
    return Target(
        options.arch,
        options.simulator,
        options.hardware,
        options.dispatch,
        options.ignore_hazards,
        options.threads,
        cycles,
    )


def _print_json(document: Document) -> None:
    print(json.dumps(plain(document), indent=2))


def _report(document: Document, options: argparse.Namespace, form: str = "text") -> None:
    """With --answer the JSON goes to that file, for the command that started this one."""
    if options.answer:
        Path(options.answer).write_text(json.dumps(plain(document)))
    elif options.json:
        _print_json(document)
    else:
        print(render(document, form), end="")


def _death(status: int) -> str:
    return f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"


def run_program(request: Document, target: Target, output: IO[Any] | None = None, hidden: bool = False) -> Document:
    """Hands `request` to worker.py. The program prints on `output`, and if `hidden` its errors go there too."""
    environment.require_ttnn()
    variables = environment.applied(environment.variables(target))
    with tempfile.TemporaryDirectory(prefix="sfpusim-") as scratch:
        answer = Path(scratch, "answer.json")
        request = {**request, "answer": str(answer)}
        command = [sys.executable, str(PACKAGE / "program/__main__.py"), "worker", json.dumps(request)]
        with subprocess.Popen(command, env=variables, stdout=output, stderr=output if hidden else None) as child:
            # A terminal sends Ctrl-C to both processes; other signals reach only this one.
            signal.signal(signal.SIGINT, lambda *_: None)
            signal.signal(signal.SIGTERM, lambda *_: child.terminate())
            status = child.wait()
        if -status in (signal.SIGINT, signal.SIGTERM):
            sys.exit(128 - status)
        if not answer.exists():
            raise InputError(f"the process of {request['program']} {_death(status)} before it could be checked")
        document: Document = json.loads(answer.read_text())
    if "error" in document:
        raise InputError(document["error"])
    if step := document.pop("unfinished", None):
        document["notes"].append(f"The process {_death(status)} while {step}, so this report is not complete.")
    return document


def _request(options: argparse.Namespace) -> Document:
    with open(options.program, "rb"):
        checks = Checks(options.pcc, options.max_ulp, options.round_inputs)
    return {"program": options.program, "arguments": options.rest, "checks": dataclasses.asdict(checks)}


def _run(options: argparse.Namespace) -> int:
    document = run_program(_request(options), _target(options, options.json), sys.stderr if options.json else None)
    _report(document, options)
    return 0 if document["passed"] else 1


def _explain(options: argparse.Namespace) -> int:
    request = {**_request(options), "explain": True, "remedies": not options.no_remedies}
    document = run_program(request, _target(options, cycles=True), sys.stderr if options.json else None)
    if not document["results"]:
        raise InputError(f"there is nothing to explain. {document['problem']}")
    _report(document, options)
    if options.html and "causes" in document:
        Path(options.html).write_text(render(document, "html"), encoding="utf-8")
    return 0


def _cycles(options: argparse.Namespace) -> int:
    if options.hardware or options.simulator or options.dispatch == "fast":
        raise UsageError("cycles are counted only on sfpusim's own card, under slow dispatch")
    os.environ |= {"SFPUSIM_CYCLES": "1", "SFPUSIM_TIMELINE": "1" if options.timeline else "0"}
    request = {**_request(options), "cycles": True}
    document = run_program(request, _target(options), sys.stderr if options.json else None)
    if not document["ops"]:
        raise InputError(f"there is nothing to count. {document['problem'] or 'The program ran no ttnn op.'}")
    if all(op["cycles"] is None for op in document["ops"]):
        reason = "The program opened no device, or turned slow dispatch off."
        raise InputError(f"no cycles were counted. {document['problem'] or reason}")
    document, spans = timing.gathered(document)
    if options.timeline:
        Path(options.timeline).write_text(json.dumps(timing.timeline(document, spans)), encoding="utf-8")
    _print_json(document) if options.json else print(timing.text(plain(document)))
    return 1 if document["exit_status"] else 0


def _diff(options: argparse.Namespace) -> int:
    archs = "wormhole,blackhole" if options.arch in (None, "all") else options.arch
    dtypes = options.dtype or "bfloat16"
    with ThreadPoolExecutor(options.threads or os.cpu_count()) as threads:
        document = diff.diff_document(options.rest[:2], options.rest[2:], archs.split(","), dtypes.split(","), threads)
    for path, form in ((options.markdown, "diff-markdown"), (options.junit, "diff-junit")):
        if path and (path, form) != ("-", "diff-markdown"):
            Path(path).write_text(render(document, form), encoding="utf-8")
    _report(document, options, "diff-markdown" if options.markdown == "-" else "diff-text")
    return 0 if document["passed"] else 1


def _card(options: argparse.Namespace) -> int:
    if options.json == bool(options.rest):
        raise UsageError("'card' takes either a command, as in 'sfpusim card -- pytest', or --json")
    # A command in another environment's bin/ uses the ttnn of that environment.
    found = shutil.which(options.rest[0]) if options.rest else None
    nearby = Path(found).absolute().parent.parent.glob("lib/python3*/site-packages/ttnn") if found else ()
    changes = environment.variables(_target(options), nearby)
    if options.json:
        variables = {name: value for name, value in changes.items() if value is not None}
        _print_json({"library": changes["TT_METAL_SIMULATOR"], "environment": variables})
        return 0
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(options.rest[0], options.rest, environment.applied(changes))
    except OSError as error:
        raise InputError(f"cannot start {options.rest[0]}: {error.strerror}") from error


def _op_problem(target: Target) -> str | None:
    with tempfile.TemporaryDirectory(prefix="sfpusim-") as scratch, tempfile.TemporaryFile() as output:
        program = Path(scratch, "one_op.py")
        program.write_text(_ONE_OP)
        try:
            request = {"program": str(program), "arguments": [], "checks": {"max_ulp": 4}}
            document = run_program(request, target, output, hidden=True)
        except (Error, OSError) as error:
            return str(error)
    return None if document["passed"] else document["problem"] or "ttnn.log gave a wrong result"


def _doctor(options: argparse.Namespace) -> int:
    problem = _op_problem(_target(options))
    found = {"python": sys.executable, "installed": environment.ttnn_folder() is not None}
    _print_json({**found, "version": environment.ttnn_version(), "ready": problem is None, "problem": problem})
    return 0


def main(words: list[str]) -> int:
    if words[0] == "worker":
        from .worker import work

        return work(json.loads(words[1]))
    if words[0] == "diff-worker":
        return diff.serve(json.loads(words[1]), words[2])
    if words[0] == "op":
        return op.serve(words[1])
    options = _parse(words)
    try:
        if options.write_program:
            op.write_program(Path(options.program))
        commands = {"run": _run, "explain": _explain, "cycles": _cycles, "card": _card, "diff": _diff}
        return (commands | {"doctor": _doctor})[options.command](options)
    except Error as error:
        print(f"sfpusim: {error}", file=sys.stderr)
    except OSError as error:
        print(f"sfpusim: {error.filename or 'cannot go on'}: {error.strerror}", file=sys.stderr)
    return 2
