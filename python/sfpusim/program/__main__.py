"""What the `sfpusim` command runs, by this file's path, in an interpreter that need not have the package."""

import importlib
import os
import sys
import types

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.stderr.write("sfpusim: ttnn needs Python 3.10 or later; name such an interpreter with --python\n")
        sys.exit(2)
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)]
    # The package under another name, without its __init__.py, whose extension module suits only one Python.
    sys.modules["_sfpusim"] = types.ModuleType("_sfpusim")
    sys.modules["_sfpusim"].__path__ = [os.path.dirname(here)]
    sys.exit(importlib.import_module("_sfpusim.program.command").main(sys.argv[1:]))
