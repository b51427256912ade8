"""One command per kind of analysis, made from its parameters, and `simulate`."""

import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from analysis.commands import AddCommand, figures
from analysis.commands.sheets import from_sheet
from analysis.engine.kind import Kind, all_kinds
from analysis.engine.params import options_of, sheet_option
from attributes.options import validated

METAVARS = {"genome": "GENOME", "trained": "FILE", "regions": "R"}


def add_commands(add: AddCommand) -> None:
    for kind in all_kinds().values():
        parser = add(kind.name, kind.description)
        parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="The folder for the result.")
        add_options(parser, kind.params)
        parser.add_argument(
            "--data", type=Path, metavar="DIR", help="Where references are. Default: $EPIGRAPH_DATA or ~/.epigraph."
        )
        parser.add_argument(
            "--figures",
            action="store_true",
            help=f"Also write {figures.FILE}, as SVG and PDF. Needs the extra figures.",
        )
        parser.set_defaults(run=partial(analyse, kind))
    parser = add("simulate", "Write small simulated tracks with a planted truth, for every analysis.")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="The folder for the files.")
    parser.add_argument("--seed", type=int, default=0, help="Fixes every random choice.")
    parser.set_defaults(run=simulate)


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
                about = "A table of regions with a column of read counts for each sample, which the sheet names."
                parser.add_argument("--counts", metavar="TABLE", help=about)
        else:
            parser.add_argument(option.flag, **settings)


def show_progress(share: float, stage: str) -> None:
    if sys.stderr.isatty():
        line = f"{share:4.0%} {''.join(filter(str.isprintable, stage))}"[:79] if stage else ""
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)


def files_named(params: BaseModel) -> list[str]:
    """Every input, genome and model."""
    values = (getattr(params, option.name) for option in options_of(type(params)) if option.input)
    return [text for value in values if value for text in (value if isinstance(value, list) else [value])]


def analyse(kind: Kind, arguments: Namespace) -> None:
    values = {name: value for name, value in vars(arguments).items() if name in kind.params.model_fields}
    sheet = getattr(arguments, "samples", None)
    params = validated(kind.params, values | from_sheet(kind, arguments))

    from analysis.engine import export, runner
    from analysis.engine.folders import with_folders
    from analysis.engine.installed import reference_tips
    from analysis.engine.result import REPORT
    from analysis.engine.sources import Paths
    from attributes.destinations import new_folder

    params, passed_over = with_folders(params)
    names = ["report.html", *(output.file for output in kind.outputs if not output.name.startswith("_"))]
    names += [figures.FILE] if arguments.figures else []
    inputs = [Path(text.partition("::")[0]) for text in files_named(params)] + ([sheet] if sheet else [])
    destination = new_folder(arguments.out, REPORT, names=names, inputs=inputs, purpose={"analysis": kind.name})
    drawing = figures.browser() if arguments.figures else nullcontext()
    source = Paths(data=arguments.data)
    try:
        with drawing as browser, destination as draft, tempfile.TemporaryDirectory(dir=draft.parent) as folder:
            result = runner.run(kind, params, source, Path(folder), show_progress)
            if browser:
                show_progress(1, "Drawing the figures")
                (draft / figures.FILE).write_bytes(figures.figures_zip(result, browser))
            export.write_folder(result, draft)
            genes = [f"First genes in {name}.tsv: {names}" for name, names in result.first_genes().items()]
    finally:
        show_progress(1, "")
    tips = reference_tips(params, source)
    print(result.report["headline"], *genes, *passed_over, *tips, f"Report: {arguments.out / 'report.html'}", sep="\n")


def simulate(arguments: Namespace) -> None:
    from analysis.engine.demo import write_demo
    from analysis.engine.runner import command_of
    from analysis.engine.sources import Paths
    from attributes.destinations import new_folder, write_marker
    from attributes.errors import InputError

    if arguments.seed < 0:
        raise InputError("seed: use 0 or more.")
    commands = []
    with new_folder(arguments.out, "simulated.json") as draft:
        for kind in all_kinds().values():
            _, params = write_demo(kind, draft, arguments.seed, arguments.out)
            commands.append(command_of(kind, validated(kind.params, params), Paths(), f"result_{kind.name}"))
        write_marker(draft, "simulated.json", {"seed": arguments.seed})
    print("These tracks are simulated; the files named truth_… say what was planted. Try:", *commands, sep="\n\n")
