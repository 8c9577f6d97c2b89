"""The models by name. Each is a module with a `make`, and is imported only when it is asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path, PurePath
from pkgutil import iter_modules
from typing import Any, Literal, cast

from msbench.errors import InputError, ModelError
from msbench.languages import Language
from msbench.models.interfaces import OwnModel, Request
from msbench.models.own import Own

type Kind = Literal["asr", "encoder", "mos"]
type ModelSpec = str | OwnModel | None

# Each kind's folder, and what stands in a model's name for an underscore in its module's.
_FOLDERS: dict[Kind, tuple[str, str]] = {"asr": ("recognisers", "-"), "encoder": ("encoders", "_"), "mos": ("mos", "_")}
# Here as well as in transformers, whose import takes seconds.
WHISPER_LANGUAGES = (
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy "
    "id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru "
    "sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh"
)
_ALIASES = {("asr", "elevenlabs"): "scribe"}


@dataclass(frozen=True)
class Choice:
    """A model as the user gave it: `name`, `name:checkpoint`, or their own object, which goes by its class's name."""

    kind: Kind
    name: str
    checkpoint: str | None
    own: Own | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, kind: Kind, spec: ModelSpec) -> Choice | None:
        if not (spec is None or isinstance(spec, str)):
            name = type(spec).__name__.lower()
            try:
                return cls(kind, name, None, Own(kind, name, spec))
            except ModelError as error:
                raise cls(kind, name, None).error(str(error)) from None
        name, _, checkpoint = str(spec).strip().partition(":")
        if name.lower() == "none":
            return None
        choice = cls(kind, _ALIASES.get((kind, name.lower()), name.lower()), checkpoint or None)
        if choice.name not in built_in(kind) and choice.name not in _registered(kind):
            raise choice.error(f"msbench has no {kind} model called {name!r}.")
        return choice

    @property
    def is_built_in(self) -> bool:
        return self.own is None and self.name in built_in(self.kind)

    def create(self, language: Language, device: str, **options: Any) -> Any:
        """The model, checked but without its weights."""
        if self.own:
            return self.own
        request = Request(self.checkpoint, language, device, **options)
        if self.is_built_in:
            return import_module(built_in(self.kind)[self.name]).make(request)
        entry = _registered(self.kind)[self.name]
        try:
            make = entry.load()
        except (ImportError, OSError, AttributeError) as error:
            raise ModelError(f"{self.name} is registered as {entry.value}, which fails to import ({error}).") from error
        return Own(self.kind, self.name, make(request))

    def error(self, cause: str) -> ModelError:
        names = ", ".join([*built_in(self.kind), *_registered(self.kind)])
        return ModelError(f"{cause} For --{self.kind}, choose from: {names}, or none to skip it.")


def labels(choices: Sequence[Choice]) -> list[str]:
    """A name for each in columns and files: `whisper`, or `whisper_base` beside another Whisper."""
    names = [choice.name for choice in choices]
    found = [long_label(c.name, c.checkpoint if names.count(c.name) > 1 else None) for c in choices]
    if len(set(found)) < len(found):
        raise InputError(f"Two models for --{choices[0].kind} would share a name ({', '.join(found)}). Keep one.")
    return found


def long_label(name: str, checkpoint: str | None) -> str:
    words = re.findall(r"[a-z0-9]+", PurePath(checkpoint or "").name.lower())
    return "_".join(dict.fromkeys([*re.split("[_-]", name), *words]))


def as_list(specs: ModelSpec | Sequence[ModelSpec]) -> Sequence[ModelSpec]:
    return specs if isinstance(specs, list | tuple) else [cast(ModelSpec, specs)]


def own_recogniser(language: Language) -> str:
    """The recogniser that the language's file names; else Whisper, or MMS for a language that Whisper lacks."""
    if language.recogniser != "whisper":
        return language.recogniser
    return "whisper" if language.pick(WHISPER_LANGUAGES.split()) else "mms"


def whisper_code(language: Language) -> str:
    if (code := language.pick(WHISPER_LANGUAGES.split())) is None:
        raise ModelError(f"Whisper does not know {language.code}.")
    return code


@cache
def built_in(kind: Kind) -> dict[str, str]:
    """The names of msbench's own models, and their modules."""
    folder, joiner = _FOLDERS[kind]
    modules = iter_modules([Path(__file__).with_name(folder)])
    return {module.name.replace("_", joiner): f"{__name__}.{folder}.{module.name}" for module in modules}


def _registered(kind: Kind) -> dict[str, EntryPoint]:
    """Other packages' models. They cannot take the name of one of ours."""
    entries = {entry.name.lower(): entry for entry in entry_points(group=f"msbench.{kind}")}
    return {name: entries[name] for name in sorted(entries) if name not in built_in(kind)}
