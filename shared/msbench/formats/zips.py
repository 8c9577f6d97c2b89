"""Zips as people's systems write them, for the builder's corpora and the Space's uploads."""

import lzma
import zipfile
import zlib
from contextlib import suppress
from pathlib import PureWindowsPath

# RuntimeError: a password, or an unknown compression. ValueError: a name or an offset that cannot be.
ZIP_ERRORS: tuple[type[Exception], ...]
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)
with suppress(ImportError):  # a Python that was built without Zstandard
    from compression.zstd import ZstdError

    ZIP_ERRORS += (ZstdError,)

_NAME_IS_UTF8 = 0x800


def member_path(member: zipfile.ZipInfo) -> PureWindowsPath:
    """Windows may write backslashes, and macOS writes UTF-8 without saying so."""
    name = member.filename
    if not member.flag_bits & _NAME_IS_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PureWindowsPath(name)


def is_folder(member: zipfile.ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\"))
