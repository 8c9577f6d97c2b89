"""What every command does with warnings, and with errors that the user can cure."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from msbench import MsbenchError


def silence(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


@contextmanager
def explaining_errors() -> Iterator[None]:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every terminal has arrows
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("msbench").addHandler(warnings)
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as after `| head`. Python would flush once more as it exits, and complain
        silence(sys.stdout.fileno())
        sys.exit(141)
    except (MsbenchError, OSError) as error:  # the system's own message names a full disk or a locked file
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        logging.getLogger("msbench").removeHandler(warnings)
