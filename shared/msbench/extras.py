"""Packages that only some installs have, and the command that brings them."""

from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import Any

from packaging.requirements import Requirement

from msbench.errors import ModelError, first_line


def require(what: str, extra: str, *packages: str) -> None:
    """Nothing is imported, so the refusal is quick."""
    if not all(map(find_spec, packages)):
        raise missing_extra(extra, what)


def optional_package(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except (ImportError, OSError) as error:  # OSError: as torchaudio beside another torch than its own
        if isinstance(error, ModuleNotFoundError):
            raise missing_extra(extra) from error
        raise ModelError(f"{name} is installed, but fails to load ({first_line(error)}).") from error


def missing_extra(extra: str, what: str | None = None) -> ModelError:
    """The command names the extra's own packages: msbench is not on PyPI, and may have come without a clone."""
    wanted = " ".join(f'"{package}"' for package in _packages_of(extra))
    cure = f"Run `pip install {wanted}`." if wanted else "Install msbench again with it."
    return ModelError(f"{what or extra} needs the {extra} extra. {cure}")


def _packages_of(extra: str) -> list[str]:
    """Empty for a plain copy of msbench, as in a Space on the Hub, or for an editable install older than the extra."""
    listed = (Requirement(line) for found in distributions(name="msbench-tts") for line in found.requires or [])
    own = (each for each in listed if each.marker and each.marker.evaluate({"extra": extra}))
    return list(dict.fromkeys(f"{each.name}{each.specifier}" for each in own))
