"""A finished example of each analysis, on simulated data."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from analysis.engine.demo import SIZES_FILE, write_demo
from analysis.engine.kind import Kind, all_kinds
from analysis.engine.params import references
from attributes.genome import read_sizes
from attributes.options import split_reference, validated
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import submit_analysis
from epigraph_web.library.models import Entry
from epigraph_web.library.registration import import_here


def load_demos(owner: User) -> None:
    """Queue those that the site lacks."""
    for kind in all_kinds().values():
        if not Job.objects.filter(demo=True, kind=kind.name).exists():
            with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as folder, transaction.atomic():
                load_demo(owner, kind, Path(folder))


def load_demo(owner: User, kind: Kind, folder: Path) -> None:
    demo, values = write_demo(kind, folder)
    del values["genome"]
    for option, _, named in references(validated(kind.params, values)):
        if ids := [str(attribute.id) for reference in named for attribute in imported(owner, reference, folder)]:
            values[option.name] = ids if option.many else ids[0]
    submit_analysis(owner, kind, validated(kind.params, values), f"{kind.title}: {demo.title}", demo=True)


def imported(owner: User, reference: str, folder: Path) -> list[Entry]:
    name, options = split_reference(reference)
    made_from = f"Simulated data: {reference.removeprefix(f'{folder}/')}, as `epigraph simulate` writes it."
    if known := list(Entry.objects.filter(owner=owner, simulated=True, made_from=made_from).order_by("created")):
        return known
    genome = read_sizes(folder / SIZES_FILE, SIZES_FILE)
    return import_here(owner, Path(name), options, genome, simulated=True, offered=True, made_from=made_from)
