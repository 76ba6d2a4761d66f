"""The process in which a program runs, is judged, and is explained."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from ..errors import Error
from . import progress
from .native import Document
from .settings import Checks


def _answer(request: Document, document: Document) -> None:
    """It may be written several times, so that a crash in a later step loses only that step."""
    draft = Path(request["answer"] + ".part")
    draft.write_text(json.dumps(document))
    os.replace(draft, request["answer"])


def _work(request: Document) -> None:
    from . import hooks
    from .chain import Meanings
    from .explain import Subject, explanations
    from .recorder import Recorder
    from .remedies import Edits, passes_with
    from .results import judged_results
    from .script import Script, ending_of, print_as_python_would
    from .verdict import Ending, cycles_document, run_document

    script = Script(request["program"], request["arguments"])
    recorder = Recorder(script.path)
    ending = Ending()
    try:
        with recorder.recording():
            script.run()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        print_as_python_would(error)
        ending = ending_of(error, script.path)
    sys.stdout.flush()
    if request.get("cycles"):
        _answer(request, cycles_document(recorder, ending))
        hooks.close_devices(but=[])
        return
    used_device = bool(hooks.openings() or hooks.open_devices())
    checks = Checks(**request["checks"])
    meanings = Meanings(checks.round_inputs)
    with progress.status("checking the results"):
        results = judged_results(recorder.host.readings, recorder.host, checks, meanings)
    document = run_document(recorder, results, ending, used_device)

    def own_check(edits: Edits) -> bool:
        hooks.close_devices(but=[])
        return passes_with(edits, script.run)

    if request.get("explain") and results:
        subject = Subject(recorder, results, meanings, checks, ending, own_check)
        _answer(request, document | {"unfinished": "finding the causes"})
        for step in explanations(subject, document, request["remedies"]):
            document = step
            _answer(request, document | {"unfinished": "trying remedies"})
    _answer(request, document)
    hooks.close_devices(but=[])


def work(request: Document) -> int:
    progress.show_on_terminal()
    try:
        with progress.status("importing ttnn"):
            import torch  # noqa: F401
            import ttnn  # noqa: F401
    except ImportError as error:
        advice = "ttnn programs need both: pip install ttnn torch"
        _answer(request, {"error": f"{sys.executable} cannot import PyTorch and ttnn ({error}). {advice}"})
        return 0
    try:
        _work(request)
    except Error as error:
        _answer(request, {"error": str(error)})
    return 0
