"""What every command does with warnings, and with errors that the user can cure."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from msbench import MsbenchError


@contextmanager
def explaining_errors() -> Iterator[None]:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every terminal has arrows
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("msbench").addHandler(warnings)
    try:
        yield
    except MsbenchError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        logging.getLogger("msbench").removeHandler(warnings)
