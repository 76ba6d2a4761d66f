"""The `sfpusim` command."""

import os
import signal
import sys

from sfpusim import _native


def main() -> int:
    # The command runs outside the interpreter, so these signals must act as they do on any program.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    words = [os.fsencode(word) for word in sys.argv[1:]]
    return _native.main(words, os.fsencode(sys.executable), os.fsencode(os.path.dirname(os.path.abspath(__file__))))


if __name__ == "__main__":
    sys.exit(main())
