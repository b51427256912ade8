"""The commands that work on a site's data folder. Django is set up only once one of them runs."""

import os
import sys
import time
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from analysis.commands import AddCommand
from analysis.commands import attributes as attribute_commands
from analysis.commands.analyses import add_result
from attributes.errors import InputError
from attributes.references import OWN_REFERENCES, data_folder

Command = Callable[[Namespace], None]


def add_commands(add: AddCommand, importing: ArgumentParser) -> None:
    serving = add("serve", "Start the site and a worker, and print a sign-in link.")
    serving.add_argument("--demo", action="store_true", help="Load an example of each analysis, on simulated data.")
    serving.add_argument("--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1.")
    serving.add_argument("--port", type=int, default=8000, help="Default: 8000.")
    serving.add_argument("--no-worker", action="store_true", help="Leave jobs to separate `epigraph worker` processes.")
    viewing = add("view", "Open a result in the browser, with every page down to the locus.")
    add_result(viewing)
    viewing.add_argument("--port", type=int, default=0, help="On 127.0.0.1. Default: any that is free.")
    viewing.add_argument("--no-browser", action="store_true", help="Only print the address.")
    referring = add("reference", "Install genes, CpG islands, assembly gaps and the blacklist for an assembly.")
    referring.add_argument(
        "genome", nargs="?", metavar="GENOME", help="An assembly or a sizes file. Without one, list what is installed."
    )
    for role, what in OWN_REFERENCES.items():
        referring.add_argument(f"--{role}", type=Path, metavar="FILE", help=f"Register {what}, and download nothing.")
    parsers: dict[ArgumentParser, Command] = {
        serving: serve,
        add("worker", "Run one more worker for a site."): worker,
        add("token", "Print a new API token for the site's owner."): token,
        add("list", "List the tracks in the owner's library."): listing,
        importing: store_or_register,
        referring: reference,
        viewing: view,
    }
    importing.add_argument("--library", action="store_true", help="Add it to the owner's library, in place of --out.")
    for parser, command in parsers.items():
        parser.add_argument(
            "--data", type=Path, metavar="DIR", help="The site's data folder. Default: $EPIGRAPH_DATA or ~/.epigraph."
        )
        parser.set_defaults(run=command)


def with_site(command: Command) -> Command:
    @wraps(command)
    def run(arguments: Namespace) -> None:
        import django
        from django.db import OperationalError

        if arguments.data:
            os.environ["EPIGRAPH_DATA"] = str(arguments.data.expanduser().resolve())
        os.environ["DJANGO_SETTINGS_MODULE"] = "epigraph_web.settings"
        warnings.filterwarnings("ignore", "No directory at")
        django.setup()
        try:
            migrate()
            command(arguments)
        except OperationalError as error:
            raise InputError(f"The database cannot be used: {' '.join(str(error).split())}") from None

    return run


def migrate() -> None:
    """One process at a time, since a site and its workers may start together."""
    import fcntl

    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from epigraph_web import disk
    from epigraph_web.accounts.models import local_owner

    disk.draw_on_reserve()
    with (settings.DATA / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        local_owner()


def serve(arguments: Namespace) -> None:
    import socket

    names = [socket.gethostname()] if arguments.host in ("0.0.0.0", "::") else [arguments.host]
    os.environ["EPIGRAPH_HOSTS"] = ",".join([*names, os.environ.get("EPIGRAPH_HOSTS", "")])
    start_site(arguments)


@with_site
def start_site(arguments: Namespace) -> None:
    from epigraph_web.server import run_site

    run_site(arguments.host, arguments.port, demo=arguments.demo, worker=not arguments.no_worker)


@with_site
def worker(arguments: Namespace) -> None:
    # By name, because the web side does not import the worker.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "worker"])


@with_site
def token(arguments: Namespace) -> None:
    from epigraph_web.accounts.models import Token, local_owner

    print(Token.issue(local_owner(), "Command line"))


@with_site
def listing(arguments: Namespace) -> None:
    import polars as pl

    from analysis.text.tables import tsv_parts
    from epigraph_web.accounts.models import local_owner
    from epigraph_web.library.models import Entry

    columns = ["id", "name", "status", "kind", "genome", "rows"]
    rows = [
        [
            str(each.id),
            each.name,
            "done" if each.version and not each.waiting else each.status,
            *(each.version and str(getattr(each.version, name)) for name in columns[3:]),
        ]
        for each in Entry.objects.visible_to(local_owner())
    ]
    sys.stdout.buffer.writelines(tsv_parts(pl.LazyFrame(rows, dict.fromkeys(columns, pl.String), orient="row")))


def view(arguments: Namespace) -> None:
    from epigraph_web import viewer

    viewer.view(arguments.result, arguments.inputs, arguments.data, arguments.port, browser=not arguments.no_browser)


def reference(arguments: Namespace) -> None:
    from attributes.genome import load_genome
    from attributes.references import install
    from attributes.references.shelf import Shelf
    from epigraph_web.data_folder import prepare

    folder = (arguments.data or data_folder()).expanduser()
    files = {role: path for role in OWN_REFERENCES if (path := getattr(arguments, role))}
    if not arguments.genome:
        if files:
            raise InputError("Name the genome that these files are on: an assembly or a sizes file.")
        print("genome", "input", "rows", "date", "sha256", "source", sep="\t")
        for each in Shelf(folder).records():
            print(each.genome, f"@{each.role}", each.rows, each.date, each.sha256, each.source, sep="\t")
        return
    genome, shelf = load_genome(arguments.genome), Shelf(prepare(folder).root)
    outcome = install.Outcome() if files else install.install(shelf, genome)
    for role, path in files.items():
        outcome.installed += install.register(shelf, genome, role, path, path.name)
    print(*outcome.lines(), sep="\n")
    if not outcome.installed:
        raise InputError(f"Nothing could be installed for {genome.name}.")


def store_or_register(arguments: Namespace) -> None:
    if bool(arguments.out) == bool(arguments.library or arguments.data):
        raise InputError("Give either --out DIR, or --library to add it to a site's library.")
    (attribute_commands.store if arguments.out else register)(arguments)


@with_site
def register(arguments: Namespace) -> None:
    from attributes.options import split_reference
    from epigraph_web.accounts.models import local_owner
    from epigraph_web.library.registration import import_here

    genome = attribute_commands.genome_of(arguments)
    with attribute_commands.file_to_import(arguments) as path:
        if path.is_dir():
            raise InputError(f"{path} is a folder. The library keeps the original file, so name that.")
        source = arguments.table or arguments.query
        made_from = f"Read from a database on {time.strftime('%Y-%m-%d')}: {source}" if source else ""
        for attribute in import_here(
            local_owner(), path, split_reference(arguments.attribute)[1], genome, made_from=made_from
        ):
            print(attribute.id, attribute.name, sep="\t")
