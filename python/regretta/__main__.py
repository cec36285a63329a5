"""The `regretta` command, as a console script and as `python -m regretta`."""

import signal
import sys
from typing import NoReturn

from . import _native


def main(program: str | None = None) -> NoReturn:
    # Python's handler would hold Ctrl-C back until the command returns, and then print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.execute([program or sys.argv[0], *sys.argv[1:]]))


if __name__ == "__main__":
    main("regretta")
