"""Parameters are declared once. The command, the form and the API route are all made from them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, Field

from attributes.errors import shown
from attributes.references import NOTHING
from attributes.validation import Strict

Role = Literal["signal", "values", "features", "regions", "states", "sequence", "genome", "trained"]

FITTING_KINDS: dict[str, tuple[str, ...]] = {
    "signal": ("signal",),
    "values": ("signal", "regions", "sequence"),
    "features": ("signal", "regions", "states", "sequence"),
    "regions": ("regions", "signal", "states"),
    "states": ("states", "signal", "regions"),
    "sequence": ("sequence",),
}


@dataclass(frozen=True)
class Input:
    """Marks a field that names inputs: paths on the command line, ids on the web."""

    role: Role
    keywords: tuple[str, ...] = ()
    """Words that the field takes in place of an attribute, such as `all`."""
    extends: bool = True
    """Whether its rows count toward which chromosomes there are, and where they end."""
    controls: bool = False
    """Whether a sample sheet's controls come along with its tracks."""
    counts: bool = False
    """Whether a command also takes its tracks as the columns of one count table."""
    crowd: int | None = None
    """With more files than this, `run.check_crowd` gets their names and samples before any is read."""
    fallback: str | None = None
    """A reference, such as `@genes`, that fills the field if it is empty and that reference is installed."""
    only_labels: bool = False
    """Whether it changes no number."""
    library: bool = False
    """Whether it takes folders in a command, and on the site the whole library if it is empty."""
    least: int = 1
    """How many tracks it needs. One file may hold them all, so only a form can tell before they are read."""


class Basic:
    """Marks an optional field that a form shows outside "Advanced"."""


class Spaced:
    """Marks a list of names that may hold spaces, so that a form splits it only at commas."""


@dataclass(frozen=True, eq=False)
class Named:
    """What a form calls each of a field's choices."""

    labels: Mapping[Any, str]


def in_bases(value: Any) -> Any:
    """A length as people write it: 5kb, 1.5 Mb, 10,000 or 1e4."""
    if isinstance(value, str) and (match := LENGTH.fullmatch(value.strip())):
        return Decimal(match[1].replace(",", "")) * {"": 1, "k": 10**3, "m": 10**6}[match[2].lower()]
    if isinstance(value, str):
        raise ValueError(f"{shown(value)} is not a length. Write one such as 500, 1,000 or 5 kb")
    return value


LENGTH = re.compile(r"([1-9]\d{0,2}(?:,\d{3})+|\d{1,15}(?:\.\d{1,9})?(?:e\+?\d\d?)?) ?([km]?)(?:bp?)?", re.I | re.A)
Bases = Annotated[int, Field(ge=1, le=2**40), BeforeValidator(in_bases)]


COUNTS = (
    "Counts in place of means: the fragments that touch each bin or region; or a methylome's percentage with its "
    "methylated and unmethylated reads."
)


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


Several = Annotated[list[str] | None, BeforeValidator(lambda value: as_list(value) or None)]
"""One input or more."""


def require_bins_or_regions(bin_size: int | None, regions: object) -> None:
    if bin_size and regions:
        raise ValueError("Choose either bin_size or regions, not both")


class AnalysisParams(Strict):
    genome: Annotated[str | None, Input("genome")] = Field(
        None, description="An assembly or a sizes file. Default: the inputs' own."
    )
    chromosomes: list[str] | None = Field(
        None, description="Use only these. Default: all but the mitochondrial and plastid DNA."
    )
    include: Annotated[str | None, Input("regions", extends=False)] = Field(
        None, title="Only within", description="Use only the bases in these regions."
    )
    exclude: Annotated[str | None, Input("regions", extends=False)] = Field(
        None, title="Leave out", description="Leave out the bases in these regions, such as a blacklist (@blacklist)."
    )
    annotation: Annotated[str | None, Input("regions", extends=False, fallback="@genes", only_labels=True)] = Field(
        None,
        title="Genes to label the results with",
        description="Genes or other named regions, whose names the tables of regions get. Changes no number. "
        "Default: the installed genes.",
    )
    islands: Annotated[str | None, Input("regions", extends=False, fallback="@islands", only_labels=True)] = Field(
        None,
        title="CpG islands to label the results with",
        description="Tables of regions then say which lie in one. Changes no number. Default: the installed ones.",
    )
    keep_long_zeros: bool = Field(
        False,
        title="Count long empty stretches as data",
        description="Count long stretches in which the inputs show nothing as data, and not as unsequenced DNA.",
    )
    seed: int = Field(0, ge=0, le=2**32 - 1, title="Random seed", description="Fixes every random choice.")
    threads: int | None = Field(
        None, ge=1, le=256, title="Processor cores", description="Default: one per core. Changes no number."
    )


@dataclass(frozen=True)
class Option:
    """One field of a model, in the terms that commands and forms need."""

    name: str
    label: str
    """The field's title, or else its name in words."""
    help: str
    type: type
    many: bool
    choices: tuple[Any, ...]
    required: bool
    default: Any
    input: Input | None
    basic: bool
    is_length: bool = False
    """Whether it also takes text such as 5kb."""
    is_spaced: bool = False
    choice_labels: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@cache
def options_of(model: type[BaseModel]) -> tuple[Option, ...]:
    return tuple(declared_options(model))


def declared_options(model: type[BaseModel]) -> Iterator[Option]:
    """Required fields first, then the model's own, and last those that it inherits."""

    def rank(name: str) -> tuple[bool, int]:
        having = [base for base in model.__mro__ if issubclass(base, Strict) and name in base.model_fields]
        return not model.model_fields[name].is_required(), len(having)

    for name in sorted(model.model_fields, key=rank):
        field = model.model_fields[name]
        inner = bare(field.annotation)
        if get_origin(inner) is dict:  # A track's fields have pages of their own.
            continue
        if many := get_origin(inner) is list:
            inner = bare(get_args(inner)[0])
        choices = get_args(inner) if get_origin(inner) is Literal else ()
        named = next((mark.labels for mark in field.metadata if isinstance(mark, Named)), None)
        yield Option(
            name=name,
            label=field.title or name.replace("_", " ").capitalize(),
            help=field.description or "",
            type=type(choices[0]) if choices else inner,
            many=many,
            choices=choices,
            required=field.is_required(),
            default=None if field.is_required() else field.get_default(call_default_factory=True),
            input=next((mark for mark in field.metadata if isinstance(mark, Input)), None),
            basic=field.is_required() or Basic in field.metadata,
            is_length=takes_lengths([field.annotation, *field.metadata]),
            is_spaced=Spaced in field.metadata,
            choice_labels=tuple(named[choice] if named else str(choice) for choice in choices),
        )


def in_form_words(model: type[BaseModel], message: str) -> str:
    """A message that names options as a command does, with the labels that the form gives them."""
    options = {option.name: option for option in options_of(model)}

    def labelled(match: re.Match[str]) -> str:
        start, name, colon, value = match["start"], match["name"], match["colon"], match["value"]
        if not (option := options.get(name)):
            return match[0]
        if value:
            choices = dict(zip(map(str, option.choices), option.choice_labels, strict=True))
            return f"{start or ''}“{option.label}: {choices.get(value, value)}”"
        if colon and start is not None:
            return f"{start}{option.label}:"
        # A name of one word may be meant as that word.
        return f"{start or ''}“{option.label}”{colon or ''}" if "_" in name else match[0]

    return re.sub(
        r"(?P<start>^|(?<=\.) )?\b(?P<name>[a-z_]+)\b(?:(?P<colon>:)(?= )|=(?P<value>[\w-]+))?", labelled, message
    )


def takes_lengths(parts: Iterable[Any]) -> bool:
    return any(getattr(part, "func", None) is in_bases or takes_lengths(get_args(part)) for part in parts)


def bare(annotation: Any) -> Any:
    """A type without its `| None` and its annotations."""
    while get_origin(annotation) in (Union, UnionType, Annotated):
        annotation = next(part for part in get_args(annotation) if part is not NoneType)
    return annotation


def references(params: BaseModel) -> Iterator[tuple[Option, Input, list[str]]]:
    """Each field that names attributes, with what it names."""
    for option in options_of(type(params)):
        value = getattr(params, option.name)
        if option.input and option.input.role in FITTING_KINDS:
            named = [] if value is None else value if option.many else [value]
            yield option, option.input, [name for name in named if name not in (*option.input.keywords, NOTHING)]


def sheet_option(model: type[BaseModel]) -> Option | None:
    """The field that a sample sheet can fill: the first that needs several tracks."""
    return next((option for option in options_of(model) if option.input and option.many and option.required), None)
