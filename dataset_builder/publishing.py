"""`msbench publish`: a pack, the metric modules or the Space onto the Hugging Face Hub, private unless asked."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

from msbench import InputError, MsbenchError, __version__
from msbench.errors import first_line, some_of
from msbench.files import user_path
from msbench.formats import StrPath
from msbench.formats.pack_layout import CARD, item_tables, report_patterns
from msbench.metric_modules import installed_metrics, stub
from msbench_builder.validation import validate

_NAME = r"\w[\w.-]*"
_PACKAGES = ("msbench", "msbench_metrics", "msbench_space")
_PACK_PAGES = (
    CARD,
    "LICENSE*",
    "reports/results.md",
    "reports/summary.md",
    "reports/quality_*.md",
    "reports/csv/*.csv",
)
_ITEM_TABLE = re.compile(r"([^/]+)/\w+-[^/]*\.parquet")


@dataclass(frozen=True)
class Upload:
    repo: str
    repo_type: str
    files: Mapping[str, Path | bytes]  # by path in the repository
    public: bool

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(own) if isinstance(own, bytes) else own.stat().st_size for name, own in self.files.items()}


def publish_pack(
    pack: StrPath, repo: str, *, public: bool = False, dry_run: bool = False, progress: bool = True
) -> Upload:
    """Only the pack's own files are sent, in one commit. A dry run validates, and asks nothing of the Hub."""
    _check_repo(repo)
    folder = user_path(pack)
    tables = item_tables(folder)
    if not (tables and (folder / CARD).is_file()):
        raise InputError(f"{folder} is not a pack of tables with a card. Make one with msbench build.")
    if problems := validate(folder, progress=progress):
        raise InputError("\n".join([f"{folder} does not validate, so nothing was sent:", *problems]))
    patterns = [*_PACK_PAGES, *(pattern for config in tables for pattern in report_patterns(config))]
    own = [file for splits in tables.values() for files in splits.values() for file in files]
    own += [file for pattern in patterns for file in sorted(folder.glob(pattern))]
    upload = Upload(repo, "dataset", {file.relative_to(folder).as_posix(): file for file in own}, public)

    def outdated(remote: list[str]) -> list[str]:
        tabled = {name: match[1] for name in remote if (match := _ITEM_TABLE.fullmatch(name))}
        if lost := sorted(set(tabled.values()) - tables.keys()):
            raise InputError(f"{repo} holds {some_of(lost)}, which {folder} lacks. Fetch it and build into that.")
        return [name for name in remote if name in tabled or any(fnmatch(name, pattern) for pattern in patterns)]

    if not dry_run:
        _send(upload, outdated)
    return upload


def publish_metrics(owner: str, *, public: bool = False, dry_run: bool = False) -> list[Upload]:
    """A Space for each module, where `evaluate.load("<owner>/<name>")` finds it."""
    if not re.fullmatch(_NAME, owner):
        raise InputError(f"--owner is a user or organisation on the Hub; got {owner!r}.")
    uploads = [Upload(f"{owner}/{name}", "space", _widget(name), public) for name in sorted(installed_metrics().names)]
    for upload in [] if dry_run else uploads:
        _send(upload, _copies)
    return uploads


def publish_space(repo: str, *, public: bool = False, dry_run: bool = False) -> Upload:
    """The page of `msbench space`, with the bundled sample."""
    _check_repo(repo)
    folder = _folder("msbench_space")
    own = _app(folder, ["msbench", "msbench_space"]) | {"packages.txt": folder / "packages.txt"}
    upload = Upload(repo, "space", own, public)
    if not dry_run:
        _send(upload, _copies)
    return upload


def _check_repo(repo: str) -> None:
    if not re.fullmatch(f"{_NAME}/{_NAME}", repo):
        raise InputError(f"--repo is owner/name; got {repo!r}.")


def _widget(name: str) -> dict[str, Path | bytes]:
    app = _app(_folder("msbench_metrics") / name, _PACKAGES)
    return {path: own for path, own in app.items() if "/sample/" not in path} | {f"{name}.py": stub(name).encode()}


def _app(folder: Path, packages: Sequence[str]) -> dict[str, Path | bytes]:
    """msbench is not on PyPI, so the app in `folder` gets a copy of it, and its requirements."""
    copies = {
        f"{package}/{file.relative_to(root).as_posix()}": file
        for package, root in zip(packages, map(_folder, packages), strict=True)
        for file in sorted(root.rglob("*"))
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in file.relative_to(root).parts)
    }
    core = "".join(f"{line}\n" for line in metadata.requires("msbench-tts") or [] if "extra ==" not in line)
    requirements = core.encode() + (folder / "requirements.txt").read_bytes()
    return {**copies, CARD: folder / CARD, "app.py": folder / "app.py", "requirements.txt": requirements}


def _folder(package: str) -> Path:
    return Path(str(files(package)))


def _copies(remote: list[str]) -> list[str]:
    return [name for name in remote if name.partition("/")[0] in _PACKAGES]


def _send(upload: Upload, outdated: Callable[[list[str]], list[str]]) -> None:
    """`outdated` picks, of the files that are there, those that this upload stands in for."""
    api, repo, kind = HfApi(), upload.repo, upload.repo_type
    with _hub_errors(repo):
        api.create_repo(
            repo, repo_type=kind, private=True, exist_ok=True, space_sdk="gradio" if kind == "space" else None
        )
        private = api.repo_info(repo, repo_type=kind).private
        if not (private or upload.public):
            raise InputError(f"{repo} is public, so nothing was sent. Pass --public, or choose another name.")
        stale = [name for name in outdated(api.list_repo_files(repo, repo_type=kind)) if name not in upload.files]
        operations: list[CommitOperationAdd | CommitOperationDelete] = [CommitOperationDelete(name) for name in stale]
        operations += [CommitOperationAdd(name, content) for name, content in upload.files.items()]
        api.create_commit(repo, operations, repo_type=kind, commit_message=f"Publish with msbench {__version__}")
        if private and upload.public:  # last, so that no one sees half of it
            api.update_repo_settings(repo, repo_type=kind, private=False)


@contextmanager
def _hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except MsbenchError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot publish {repo}: {error}.") from error
    except Exception as error:  # the client's errors differ between its releases
        refused = getattr(getattr(error, "response", None), "status_code", None) in (401, 403)
        cure = "It takes a token that may write there: hf auth login" if refused else "Check the connection and retry"
        raise InputError(f"Cannot publish {repo} ({first_line(error)}). {cure}.") from error
