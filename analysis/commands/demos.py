"""The commands that write the analyses' demos, and that run them to compile their kernels."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from analysis.commands import AddCommand
from analysis.engine.kind import all_kinds
from attributes.errors import InputError
from attributes.validation import validated

HIDDEN_MARKER = ".simulated.json"
"""In the subfolders of `simulate`, which are uploaded and searched for tracks as they are."""


def add_commands(add: AddCommand) -> None:
    parser = add("simulate", "Write simulated data with a planted truth, for the tutorial and for every analysis.")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="The folder for the files.")
    parser.add_argument("--seed", type=int, default=0, help="Fixes every random choice.")
    parser.set_defaults(run=simulate)
    parser = add("compile", "Compile the analyses for this machine now, so that none waits at its first use.")
    parser.set_defaults(run=compile_analyses)


def simulate(arguments: Namespace) -> None:
    from analysis.engine.demo import write_demo
    from analysis.engine.provenance import command_of
    from analysis.engine.sources import Paths
    from analysis.methods.experiment import FOLDER, write_experiment
    from attributes.destinations import new_folder, write_marker

    if arguments.seed < 0:
        raise InputError("seed: use 0 or more.")
    commands = []
    with new_folder(arguments.out, "simulated.json", HIDDEN_MARKER) as draft:
        for kind in all_kinds().values():
            _, params = write_demo(kind, draft, arguments.seed, arguments.out)
            commands.append(command_of(kind, validated(kind.params, params), Paths(), f"result_{kind.name}"))
        write_experiment(draft / FOLDER, arguments.seed)
        for folder in filter(Path.is_dir, list(draft.rglob("*"))):
            write_marker(folder, HIDDEN_MARKER, {})
        write_marker(draft, "simulated.json", {"seed": arguments.seed})
    print("These tracks are simulated; the files named truth_… say what was planted.", end="\n\n")
    print("One experiment, as in the tutorial:", *experiment_commands(arguments.out), sep="\n\n", end="\n\n")
    print("An example of each analysis:", *commands, sep="\n\n")


def experiment_commands(out: Path) -> list[str]:
    from analysis.methods.experiment import FOLDER, SHEET, STEPS

    commands = []
    for step in STEPS:
        words = ["epigraph", step.kind, *(["--samples", str(out / FOLDER / SHEET)] if step.of_samples else [])]
        for name, value in step.located(out / FOLDER, Path("experiment_compare")).items():
            words += ["--" + name.replace("_", "-"), *map(str, value if isinstance(value, list) else [value])]
        commands.append(shlex.join([*words, "--out", f"experiment_{step.kind}"]))
    return commands


def compile_analyses(arguments: Namespace) -> None:
    from analysis.engine.compiling import compile_all

    print("Compiling the analyses for this machine. This takes up to a minute, once.", file=sys.stderr)
    compile_all()
