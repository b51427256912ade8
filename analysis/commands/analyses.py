"""One command per kind of analysis, made from its parameters, and the one that repeats a result."""

import sys
import tempfile
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from analysis.commands import AddCommand, figures
from analysis.commands.request import PARAMS_HELP, merged, requested
from analysis.commands.sheets import COUNTS_HELP, sheet_names
from analysis.engine.kind import Kind, all_kinds, kind_named, kind_names
from analysis.engine.params import AnalysisParams, as_list, options_of, sheet_option
from attributes import allocator
from attributes.errors import InputError
from attributes.options import path_in
from attributes.validation import validated

DATA_HELP = "Where references are. Default: $EPIGRAPH_DATA or ~/.epigraph."
METAVARS = {"genome": "GENOME", "trained": "FILE", "regions": "R"}


def add_commands(add: AddCommand, wanted: str) -> None:
    """Of the analyses only the `wanted` one, if it is one."""
    for kind in [kind_named(wanted)] if wanted in kind_names() else all_kinds().values():
        parser = add(kind.name, kind.description)
        parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="The folder for the result.")
        add_options(parser, kind.params)
        parser.add_argument("--params", type=Path, action=FromFile, metavar="FILE", help=PARAMS_HELP)
        add_surroundings(parser)
        parser.set_defaults(run=partial(analyse, kind))
    parser = add("rerun", "Repeat a result from its report, if its inputs still have their checksums.")
    add_result(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="The folder for the new result. Default: RESULT_rerun.")
    parser.add_argument("--threads", metavar="N", help=AnalysisParams.model_fields["threads"].description)
    add_surroundings(parser)
    parser.set_defaults(run=rerun)


def add_surroundings(parser: ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="DIR", help=DATA_HELP)
    about = f"Also write {figures.FILE}, as SVG and PDF. Needs the extra figures."
    parser.add_argument("--figures", action="store_true", help=about)


def add_result(parser: ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT", help="A result's folder, or its zip from a site.")
    about = "Where its input files are, if they have moved."
    parser.add_argument("--inputs", type=Path, nargs="+", action="extend", default=[], metavar="DIR", help=about)


class FromFile(Action):
    """The file may hold what is otherwise required. Whatever it lacks, the model then reports."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, flag: str | None = None) -> None:
        setattr(namespace, self.dest, values)
        for group in parser._mutually_exclusive_groups:
            group.required = False
        for action in parser._actions:
            action.required = action.dest == "out"


def add_options(parser: ArgumentParser, model: type[BaseModel]) -> None:
    """Values are left for the model to check, so that all interfaces give the same message."""
    several = sheet_option(model)
    for option in options_of(model):
        default = " ".join(map(str, option.default)) if option.many and option.default else option.default
        text = option.help if default in (None, []) or option.type is bool else f"{option.help} Default: {default}."
        settings: dict[str, Any] = {"help": text.replace("%", "%%"), "default": SUPPRESS, "required": option.required}
        if option.type is bool:
            settings["action"] = BooleanOptionalAction if option.default else "store_true"
        elif option.choices:
            settings |= {"choices": option.choices, "type": option.type}
        else:
            settings["metavar"] = (
                METAVARS.get(option.input.role, "A") if option.input else {int: "N", float: "X"}.get(option.type)
            )
        if option.many:
            settings |= {"nargs": "+", "action": "extend"}
        if option == several:
            counts = bool(option.input and option.input.counts)
            either = parser.add_mutually_exclusive_group(required=not counts)
            settings["required"] = False
            either.add_argument(option.flag, **settings)
            either.add_argument(
                "--samples", type=Path, metavar="SHEET", help=f"A sample sheet, in place of {option.flag}."
            )
            if counts:
                parser.add_argument("--counts", metavar="TABLE", help=COUNTS_HELP)
        else:
            parser.add_argument(option.flag, **settings)


def show_progress(share: float, stage: str) -> None:
    if sys.stderr.isatty():
        line = f"{share:4.0%} {''.join(filter(str.isprintable, stage))}"[:79] if stage else ""
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)


def files_named(params: BaseModel) -> list[Path]:
    """Every input, genome and model."""
    values = (getattr(params, option.name) for option in options_of(type(params)) if option.input)
    return [Path(path_in(text)) for value in values for text in as_list(value)]


def analyse(kind: Kind, arguments: Namespace) -> None:
    names = (*kind.params.model_fields, *sheet_names(kind))
    given = {name: value for name, value in vars(arguments).items() if name in names and value is not None}
    values = merged(kind, given, arguments.params)
    params, notes = requested(kind, values)
    for note in notes:
        print(note, file=sys.stderr)
    carry_out(kind, params, arguments, [Path(path) for path in (values.get("samples"), arguments.params) if path])


def rerun(arguments: Namespace) -> None:
    from analysis.engine.repeat import agreement, repeated

    kind, values, earlier = repeated(arguments.result, arguments.inputs)
    arguments.out = arguments.out or Path(f"{arguments.result.resolve().name.removesuffix('.zip')}_rerun")
    if arguments.out.resolve() == arguments.result.resolve():
        raise InputError(f"{arguments.out} is the result to repeat, which would be lost. Choose another --out.")
    params = validated(kind.params, values | {"threads": arguments.threads})
    print(agreement(earlier, carry_out(kind, params, arguments, [])))


def carry_out(kind: Kind, params: AnalysisParams, arguments: Namespace, also_read: list[Path]) -> dict[str, Any]:
    """Write the result to `--out`, say what was found, and give its report."""
    from analysis.engine import export, runner
    from analysis.engine.folders import with_folders
    from analysis.engine.installed import reference_tips
    from analysis.engine.sources import Paths

    params, passed_over = with_folders(params)
    inputs = [*files_named(params), *also_read]
    destination = export.new_result_folder(arguments.out, kind, inputs, [figures.FILE] if arguments.figures else [])
    drawing = figures.browser() if arguments.figures else nullcontext()
    source = Paths(data=arguments.data)
    try:
        with drawing as browser, destination as draft, tempfile.TemporaryDirectory(dir=draft.parent) as folder:
            result = runner.run(kind, params, source, Path(folder), show_progress)
            allocator.give_back()
            if browser:
                show_progress(1, "Drawing the figures")
                (draft / figures.FILE).write_bytes(figures.figures_zip(result, browser))
            genes = [f"First genes in {name}.tsv: {names}" for name, names in result.first_genes().items()]
            export.write_folder(result, draft, using_up=True)
    finally:
        show_progress(1, "")
    tips = reference_tips(params, source)
    print(result.report["headline"], *genes, *passed_over, *tips, f"Report: {arguments.out / 'report.html'}", sep="\n")
    return result.report
