"""What the Hub runs. Variables such as MSBENCH_SPACE_ASR take the place of options."""

from msbench.cli.errors import explaining_errors
from msbench_space.command import app

if __name__ == "__main__":
    with explaining_errors():
        app()
