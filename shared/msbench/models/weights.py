"""Finding a model's files, on the Hub, in a folder or inside a package, and naming their exact version."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msbench.audio import RATE
from msbench.errors import ModelError, first_line
from msbench.extras import missing_extra, optional_package
from msbench.files import user_path
from msbench.items import short_digest
from msbench.models import hub
from msbench.models.identity import file_digest, hub_file
from msbench.models.linear import route_through_onednn

_MODEL_FILES = (".safetensors", ".bin", ".json", ".txt")
_DECODING = "generation_config.json"


@dataclass(frozen=True)
class Checkpoint:
    """A transformers model, pinned so that every file comes from the revision that the signature names."""

    source: str
    revision: str | None
    id: str
    offline: bool = False

    @classmethod
    def find(cls, source: str, revision: str | None = None) -> Checkpoint:
        folder = user_path(source)
        if folder.is_dir():
            if not (folder / "config.json").is_file():
                raise ModelError(f"{folder} is not a transformers checkpoint: it has no config.json.")
            files = sorted(file for file in folder.iterdir() if file.suffix in _MODEL_FILES)
            return cls(
                str(folder), None, f"{folder.resolve().name}@{short_digest([file_digest(file) for file in files])}"
            )
        commit = hub_file(source, "config.json", revision).parent.name
        return cls(source, commit, f"{source}@{commit[:10]}", hub.is_away(source, "config.json", commit))

    @property
    def pin(self) -> dict[str, Any]:
        """The options with which transformers fetches the files."""
        return {"revision": self.revision, "local_files_only": self.offline}

    @property
    def cure(self) -> str:
        """For files that fail to load."""
        if self.revision is None:
            return ""
        return "The Hub cannot be reached, so nothing is fetched. " * self.offline + hub.cure_for_damage(self.source)

    def file(self, name: str) -> Path:
        return hub_file(self.source, name, self.revision) if self.revision else own_file(self.source, name)

    def read(self, loader: Any, **options: Any) -> Any:
        """`loader.from_pretrained`, quietly, and never running a repository's own code."""
        with explained(f"Cannot load {self.source}", self.cure), _quiet_transformers():
            return loader.from_pretrained(self.source, trust_remote_code=False, **self.pin, **options)

    def read_features(self) -> Any:
        from transformers import AutoFeatureExtractor

        features = self.read(AutoFeatureExtractor)
        if features.sampling_rate != RATE:
            raise ModelError(f"{self.source} takes audio at {features.sampling_rate} Hz, not {RATE}.")
        return features

    def read_network(self, loader: Any, device: str, precision: str) -> Any:
        network, report = self.read(loader, dtype=precision, output_loading_info=True)
        # transformers fills missing weights at random. The mask embedding serves only in training.
        if missing := sorted(key for key in report["missing_keys"] if not key.endswith("masked_spec_embed")):
            raise ModelError(f"{self.source} has no weights for {missing[0]}: it was not trained for this task.")
        # Without its rules for decoding, transformers would silently make up others.
        if self.offline and network.can_generate() and not hub.is_known(self.source, _DECODING, self.revision):
            raise ModelError(f"{self.source} is cached without its {_DECODING}. {self.cure}")
        route_through_onednn(network.to(device))
        return network.eval()


def own_file(checkpoint: str, name: str) -> Path:
    """The weights that the user named: a file, or a folder that holds it under its usual name."""
    path = user_path(checkpoint)
    path = path / name if path.is_dir() else path
    if not path.is_file():
        raise ModelError(f"There is no weights file at {path}.")
    return path


def packaged_file(checkpoint: str | None, package: str, name: str, extra: str) -> Path:
    """The user's file, or else the one inside its makers' package, which is found but never imported."""
    if checkpoint:
        return own_file(checkpoint, Path(name).name)
    spec = find_spec(package)
    for folder in (spec and spec.submodule_search_locations) or []:
        if (path := Path(folder, name)).is_file():
            return path
    raise missing_extra(extra)


def modelscope_folder(source: str, extra: str, revision: str | None = None) -> tuple[Path, str]:
    """The user's folder, or else that repository of ModelScope, and a name for it."""
    if (folder := user_path(source)).is_dir():
        return folder, folder.resolve().name
    modelscope = optional_package("modelscope", extra)
    with explained(f"{source} is not a folder, and cannot be downloaded from ModelScope"), redirect_stdout(sys.stderr):
        return Path(modelscope.snapshot_download(source, revision=revision)), source


def release_of(package: Any) -> str:
    """For the id of a model whose package decides how it decodes."""
    file_digest(Path(package.__file__))  # so that a remembered id lapses with an upgrade
    return str(package.__version__)


@contextmanager
def explained(failure: str, cure: str = "") -> Iterator[None]:
    """The Hub's client, transformers, torch and onnx share no error class for a file that they cannot use."""
    try:
        yield
    except Exception as error:
        raise ModelError(f"{failure} ({first_line(error)}). {cure}".strip()) from error


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # disable_progress_bar() would hide the downloads' bars too.
    hook = logging.set_tqdm_hook(lambda _, arguments, options: logging.EmptyTqdm(*arguments, **options))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)
