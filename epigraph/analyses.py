"""One method for each kind of analysis, made from its parameters. Editors read analyses.pyi."""

from inspect import Parameter, Signature
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from analysis.commands.sheets import COUNTS_HELP, sheet_names
from analysis.engine.kind import Kind, all_kinds
from analysis.engine.params import FITTING_KINDS, Option, options_of, sheet_option
from attributes.errors import InputError, listed, shown
from epigraph.hints import File, Progress

if TYPE_CHECKING:
    from epigraph.result import Result

SHEETS = {
    "samples": ("File | Frame | None", "A sample sheet, in place of the tracks."),
    "counts": ("File | Frame | None", COUNTS_HELP),
}
PROGRESS = "Whether to show it in a terminal or notebook; or a function of the share that is done, and the stage."


class Analyses:
    def run(
        self, analysis: str, params: File | None = None, /, *, progress: Progress = True, **options: Any
    ) -> "Result":
        """Run an analysis by its name. `params` is a TOML, YAML or JSON file of options, which `options` replace."""
        from analysis.commands.request import merged
        from epigraph.calls import reporting

        if not (kind := all_kinds().get(analysis)):
            raise InputError(f"There is no analysis {shown(analysis)}. Choose from {listed(list(all_kinds()), 30)}.")
        given = {name: value for name, value in options.items() if value is not None}
        with reporting(progress) as report:
            return self._run(kind, merged(kind, given, Path(params) if params else None), report)

    def _run(self, kind: Kind, values: dict[str, Any], progress: Any) -> "Result":
        raise NotImplementedError


class Here(Analyses):
    """Runs them in this process."""

    def _run(self, kind: Kind, values: dict[str, Any], progress: Any) -> "Result":
        from epigraph.local import analyse

        return analyse(kind, values, progress)


class Written(str):
    """A type as its source text."""

    def __repr__(self) -> str:
        return str(self)


def hint_of(option: Option) -> str:
    if option.input:
        return "File" if option.input.role not in FITTING_KINDS else "Inputs" if option.many else "Input"
    if option.choices:
        one = f"Literal[{', '.join(map(repr, option.choices))}]"
    else:
        one = "int | str" if option.is_length else option.type.__name__
    return f"Sequence[{one}]" if option.many else one


def signature_of(kind: Kind) -> Signature:
    """What is required may be given by position."""
    parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]

    def add(name: str, hint: str, default: Any, *, by_position: bool = False) -> None:
        way = Parameter.POSITIONAL_OR_KEYWORD if by_position else Parameter.KEYWORD_ONLY
        parameters.append(Parameter(name, way, default=default, annotation=Written(hint)))

    may_be_omitted = False
    for option in options_of(kind.params):
        may_be_omitted = may_be_omitted or not option.required or option == sheet_option(kind.params)
        default = option.default if may_be_omitted else Parameter.empty
        add(option.name, hint_of(option) + " | None" * (default is None), default, by_position=option.required)
    for name in sheet_names(kind):
        add(name, SHEETS[name][0], None)
    add("progress", "Progress", True)
    return Signature(parameters, return_annotation=Written("Result"))


def help_of(kind: Kind) -> str:
    lines = {option.name: option.help for option in options_of(kind.params)}
    lines |= {name: SHEETS[name][1] for name in sheet_names(kind)} | {"progress": PROGRESS}
    entries = (
        fill(f"{name}: {text}", 108, initial_indent=" " * 4, subsequent_indent=" " * 8) for name, text in lines.items()
    )
    return "\n".join([fill(kind.description, 108), "", "Args:", *entries])


def method_for(kind: Kind) -> Any:
    required = [option.name for option in options_of(kind.params) if option.required]

    def method(self: Analyses, *first: Any, **options: Any) -> "Result":
        if len(first) > len(required) or options.keys() & required[: len(first)]:
            raise InputError(
                f"{kind.name} takes only {listed(required)} without a name, and once. Put several tracks in a list."
            )
        return self.run(kind.name, **dict(zip(required, first, strict=False)), **options)

    method.__name__ = method.__qualname__ = kind.name
    method.__doc__, vars(method)["__signature__"] = help_of(kind), signature_of(kind)
    return method


for each in all_kinds().values():
    setattr(Analyses, each.name, method_for(each))
