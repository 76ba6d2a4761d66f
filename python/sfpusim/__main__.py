"""The `sfpusim` command."""

import os
import signal
import sys

from sfpusim import _native


def main() -> int:
    # The command runs outside the interpreter, so these signals must act as they do on any program.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _native.main([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
