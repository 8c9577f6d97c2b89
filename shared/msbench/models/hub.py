"""Models' files from the Hugging Face Hub, or from its cache when the Hub is away.

The Hub's client tries for 23 s to get any file that it has not cached, and transformers asks for many that a checkpoint
need not have. So whether the Hub answers at all is asked first.
"""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError

from msbench.errors import ModelError, first_line


def download(repository: str, name: str, revision: str | None = None) -> Path:
    try:
        if not is_known(repository, name, revision):
            _knock(repository, name, revision)
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the client's errors differ between its releases
        raise ModelError(
            f"{repository} is not a folder, and cannot be downloaded from the Hugging Face Hub ({first_line(error)}). "
            f"Check the name, the connection, and the room in {constants.HF_HUB_CACHE}, which HF_HUB_CACHE moves."
        ) from error


def is_known(repository: str, name: str, revision: str | None) -> bool:
    """The cache has the file, or has noted that the repository lacks it."""
    return try_to_load_from_cache(repository, name, revision=revision) is not None


def is_away(repository: str, name: str, revision: str | None) -> bool:
    try:
        _knock(repository, name, revision)
    except Exception:
        return True
    return False


def cure_for_damage(repository: str) -> str:
    folder = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
    return f"It is kept in {folder}: make room there, or delete that if a download was damaged."


def _knock(repository: str, name: str, revision: str | None) -> None:
    with suppress(HfHubHTTPError):  # a refusal is an answer, and a busy Hub is worth the client's further tries
        get_hf_file_metadata(hf_hub_url(repository, name, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT)
