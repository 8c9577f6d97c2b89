"""Weights from a file that `torch.save` wrote, without running any code that it holds.

Recent torch reads the format from before 1.6, which GE2E's weights are in, only by running its pickles. So it is read
here: a header, a pickle of what was saved, a pickle of its storages' keys, and then each storage's length and bytes.
"""

import pickle
import tarfile
import zipfile
from collections import OrderedDict
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple

import torch

_OLD_FORMAT = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)
_DTYPES = {
    "DoubleStorage": torch.float64,
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


def read_tensors(file: Path, device: str) -> Any:
    """torch's own refusals would advise running the code."""
    with file.open("rb") as stream, suppress(pickle.UnpicklingError):
        if stream.read(len(_OLD_FORMAT)) == _OLD_FORMAT:
            return _read_old_format(stream, device)
        if not _is_torchscript_or_tar(file):
            return torch.load(file, map_location=device, weights_only=True)
    raise ValueError("it is not a file of plain weights")


def _is_torchscript_or_tar(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return tarfile.is_tarfile(file)
    with zipfile.ZipFile(file) as archive:
        return any(name.endswith("constants.pkl") for name in archive.namelist())


class _View(NamedTuple):
    storage: str
    size: tuple[int, ...]
    stride: tuple[int, ...]
    offset: int


class _Outline(pickle.Unpickler):
    """Makes plain containers alone, with a `_View` in the place of each tensor."""

    def __init__(self, stream: BufferedReader) -> None:
        super().__init__(stream, encoding="utf-8")
        self.dtypes: dict[str, torch.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda storage, offset, size, stride, *_: _View(storage, size, stride, offset)
            case "torch._utils", "_rebuild_parameter":
                return lambda view, *_: view
            case "torch", _ if name in _DTYPES:
                return name
        raise pickle.UnpicklingError(f"{module}.{name}")

    def persistent_load(self, saved: Any) -> Any:
        match saved:
            case "storage", kind, key, _, _, None:
                self.dtypes[key] = _DTYPES[kind]
                return key
        raise pickle.UnpicklingError(repr(saved))


def _read_old_format(stream: BufferedReader, device: str) -> Any:
    _version, _writer = _Outline(stream).load(), _Outline(stream).load()
    saved = (outline := _Outline(stream)).load()
    storages = {key: _read_storage(stream, outline.dtypes[key]).to(device) for key in _Outline(stream).load()}

    def filled(part: Any) -> Any:
        match part:
            case _View(storage, size, stride, offset):
                return storages[storage].as_strided(size, stride, offset)
            case dict():
                return {name: filled(value) for name, value in part.items()}
            case list() | tuple():
                return type(part)(map(filled, part))
        return part

    return filled(saved)


def _read_storage(stream: BufferedReader, dtype: torch.dtype) -> torch.Tensor:
    length = stream.read(8)
    storage = torch.empty(int.from_bytes(length, "little"), dtype=dtype, device="cpu")
    if len(length) + stream.readinto(storage.view(torch.uint8).numpy()) < 8 + storage.nbytes:
        raise ValueError("it breaks off")
    return storage
