"""The `epigraph` command."""

import gc
import os
import sys
from argparse import ArgumentParser
from typing import NoReturn

from analysis.commands import analyses, attributes, demos
from attributes import allocator
from attributes.errors import InputError
from epigraph_web import commands
from epigraph_web.stopping import stop_promptly


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"epigraph: {message}. See `{self.prog} --help`.\n")


def make_parser(wanted: str = "") -> tuple[Parser, dict[str, Parser]]:
    """The parser, and that of each command. If the `wanted` one only handles files, the analyses are not loaded."""
    parser = Parser(prog="epigraph", description="Correlate, predict and segment genome tracks.")
    group = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, description: str) -> ArgumentParser:
        return group.add_parser(name, help=description.replace("%", "%%"), description=description, allow_abbrev=False)

    attributes.add_commands(add)
    if wanted not in group.choices:
        analyses.add_commands(add, wanted)
        demos.add_commands(add)
    commands.add_commands(add, group.choices["import"])
    return parser, group.choices


def main(words: list[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    arguments = make_parser(*words[:1])[0].parse_args(words)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python must not flush into the pipe again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"epigraph: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("epigraph: this needs more memory than there is. Try larger bins or fewer tracks.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def console() -> NoReturn:
    """The entry point. A short process is spared the collector's passes over its imports, and their slow teardown."""
    # Our own threads use the cores; BLAS's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them reads every installed package.
    gc.set_threshold(200_000)
    allocator.keep_freed()
    stop_promptly()
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
