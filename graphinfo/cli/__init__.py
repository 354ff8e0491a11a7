"""The `graphinfo` command."""

import io
import os
import sys
from collections.abc import Sequence

from .._utils.errors import GraphinfoError
from .arguments import make_parser
from .commands import COMMANDS
from .hints import Shell

_EXPECTED = (ValueError, TypeError, OSError, ImportError)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0, 1 for an error, 2 for misuse, 130 for Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack Σ, or a label's letters
    options = make_parser().parse_args(arguments)
    try:
        print(COMMANDS[options.command](options), flush=True)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has left, as head does. Python would complain on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if os.environ.get("GRAPHINFO_DEBUG"):
            raise
        print(f"graphinfo: error: {_explain(error, Shell(options.parser))}", file=sys.stderr)
        return 1
    return 0


def _explain(error: Exception, shell: Shell) -> str:
    if isinstance(error, GraphinfoError):
        return shell.error(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Analyse fewer variables, or fewer rows."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    if isinstance(error, _EXPECTED) or type(error) is RuntimeError:
        return str(error)
    return f"A fault in graphinfo ({error!r}). Set GRAPHINFO_DEBUG=1 for a traceback to report."
