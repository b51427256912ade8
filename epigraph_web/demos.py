"""Finished results on simulated data: the tutorial's experiment as a project, and an example of each other analysis."""

import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction

from analysis.engine.demo import SIZES_FILE, write_demo
from analysis.engine.kind import Kind, all_kinds
from analysis.engine.params import references
from analysis.methods import experiment
from analysis.methods.experiment import STEPS, Step
from attributes.genome import read_sizes
from attributes.options import split_reference
from attributes.sample_files import references_in
from attributes.validation import validated
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import submit_analysis
from epigraph_web.library.actions import save_small_track
from epigraph_web.library.models import Entry
from epigraph_web.library.registration import import_here
from epigraph_web.projects.models import EXPERIMENT, Project

SHOWN_BY_EXPERIMENT = ("compare", "profile", "characterize")
DESCRIPTION = (
    "Simulated H3K27ac in three knock-out (KO) and three wild-type (WT) samples, as in the tutorial. What was planted: "
    f"the knock-out gains {experiment.GAINED} peaks far from promoters, most of them at factor A's sites, and loses "
    f"{experiment.LOST} at promoters."
)


def experiment_results() -> list[Job]:
    """In the order of the steps."""
    jobs = {job.kind: job for job in Job.objects.filter(demo=True, projects=EXPERIMENT).light()}
    return [jobs[step.kind] for step in STEPS if step.kind in jobs]


def examples() -> dict[str, Job]:
    """By the name of its analysis."""
    own = Job.objects.filter(demo=True).exclude(projects=EXPERIMENT).light()
    return {job.kind: job for job in [*experiment_results(), *own]}


def load_demos(owner: User) -> None:
    """Queue those that the site lacks, but for the steps that wait for the experiment's comparison."""
    load_steps(owner, [step for step in STEPS if not step.follows_comparison])
    loaded = set(Job.objects.filter(demo=True).exclude(projects=EXPERIMENT).values_list("kind", flat=True))
    for kind in all_kinds().values():
        if kind.name not in (*loaded, *SHOWN_BY_EXPERIMENT):
            with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as folder, transaction.atomic():
                load_example(owner, kind, Path(folder))


def follow_comparison(owner: User, stopping: threading.Event) -> None:
    """In a thread of its own: queue the experiment's other steps once their sites have been called."""
    comparisons = Job.objects.filter(demo=True, projects=EXPERIMENT, kind="compare")
    try:
        while comparisons.unfinished().exists():
            if stopping.wait(0.3):
                return
        if comparison := comparisons.filter(status="done").first():
            load_steps(owner, [step for step in STEPS if step.follows_comparison], comparison)
    finally:
        connection.close()


def load_example(owner: User, kind: Kind, folder: Path) -> None:
    demo, values = write_demo(kind, folder)
    del values["genome"]
    submit(owner, kind, values, f"{kind.title}: {demo.title}", folder / SIZES_FILE)


def load_steps(owner: User, steps: Iterable[Step], comparison: Job | None = None) -> None:
    loaded = {job.kind for job in experiment_results()}
    if not (lacking := [step for step in steps if step.kind not in loaded]):
        return
    with tempfile.TemporaryDirectory(dir=settings.DATA.tmp) as scratch, transaction.atomic():
        experiment.write_experiment(folder := Path(scratch, experiment.FOLDER))
        about = {"owner": owner, "name": "Simulated experiment: KO against WT", "description": DESCRIPTION}
        project = Project.objects.get_or_create(pk=EXPERIMENT, defaults=about)[0]
        samples = references_in(folder / experiment.SHEET, [], controls=False)
        for step in lacking:
            values = step.located(folder, Path()) | ({"tracks": samples} if step.of_samples else {})
            title = f"{STEPS.index(step) + 1}. {step.title}"
            job = submit(owner, all_kinds()[step.kind], values, title, folder / experiment.GENOME, comparison)
            project.results.add(job)
            project.tracks.add(*job.used.all())


def submit(owner: User, kind: Kind, values: dict[str, Any], title: str, sizes: Path, parent: Job | None = None) -> Job:
    """`values` names files beside `sizes`, and any tracks of `parent`. They enter the library, offered to all."""

    def entries(reference: str) -> list[Entry]:
        if parent and reference in experiment.CALLS:
            called = save_small_track(owner, parent, reference)
            Entry.objects.filter(pk=called.pk).update(offered=True)
            return [called]
        return imported(owner, reference, sizes)

    for option, _, named in references(validated(kind.params, values)):
        if ids := [str(entry.id) for reference in named for entry in entries(reference)]:
            values[option.name] = ids if option.many else ids[0]
    return submit_analysis(owner, kind, validated(kind.params, values), title, parent=parent, demo=True)


def imported(owner: User, reference: str, sizes: Path) -> list[Entry]:
    name, options = split_reference(reference)
    made_from = f"Simulated data: {reference.removeprefix(f'{sizes.parent}/')}, as `epigraph simulate` writes it."
    if known := list(Entry.objects.filter(owner=owner, simulated=True, made_from=made_from).order_by("created")):
        return known
    genome = read_sizes(sizes, sizes.name)
    return import_here(owner, Path(name), options, genome, simulated=True, offered=True, made_from=made_from)
