"""Explains several programs in one process, to import ttnn only once. `sfpusim card` runs this.

Its arguments are a folder for the documents and the programs; one that starts with "+" also gets its remedies.
"""

import contextlib
import io
import json
import sys
from pathlib import Path

from sfpusim.program.worker import work

folder, *programs = sys.argv[1:]
for word in programs:
    answer = Path(folder, Path(word).stem + ".json")
    request = {"program": word.lstrip("+"), "arguments": [], "checks": {}, "answer": str(answer)}
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(output):
        work(request | {"explain": True, "remedies": word.startswith("+")})
    answer.write_text(json.dumps(json.loads(answer.read_text()) | {"printed": output.getvalue()}))
