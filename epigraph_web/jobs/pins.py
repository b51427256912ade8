"""Turning the ids that a visitor sends into checked, pinned inputs of a new job."""

from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from analysis.engine.installed import genome_of, with_references
from analysis.engine.kind import Kind
from analysis.engine.params import AnalysisParams, references
from analysis.engine.sources import Pinned
from analysis.plots.figures import shortened
from attributes.destinations import file_name
from attributes.errors import InputError, listed, shown
from attributes.genome import BUILT_IN, built_in
from attributes.options import LIGHT, join_reference, overlaid, path_in, split_reference
from attributes.read import stem_of
from attributes.references import is_reference
from attributes.validation import changed, validated
from epigraph_web.jobs import broker, quota
from epigraph_web.jobs.models import Job, one_line
from epigraph_web.jobs.reruns import changes_from
from epigraph_web.library.models import SAME_GENOME, Entry, Upload, Version
from epigraph_web.projects.models import Project


def as_id(text: str) -> UUID:
    """What is not an id becomes one that nothing has."""
    try:
        return UUID(text)
    except ValueError:
        return UUID(int=0)


class Pins:
    """Collects a job's inputs. Use it inside a transaction."""

    def __init__(self, user: User) -> None:
        self.user = user
        self.inputs: dict[str, dict[str, Any]] = {}
        self.versions: list[Version] = []
        self.entries: list[Entry] = []
        self.namesakes: dict[str, list[UUID]] = {}
        """By a file's name, the different files that have it."""

    def attribute(self, reference: str, field: str) -> Entry:
        """`ID`, or `ID::key=value` with options that need no new reading."""
        key, options = split_reference(reference)
        attribute = Entry.objects.visible_to(self.user).filter(pk=as_id(key)).first()
        if not attribute:
            raise InputError(f"{field}: your library has no track with the id {shown(key)}.")
        if not attribute.version or (attribute.waiting and attribute.owner_id == self.user.id):
            raise InputError(f"{field}: {attribute.name} is not ready: its status is {attribute.status}.")
        if fixed := sorted(options.model_fields_set - {*LIGHT}):
            raise InputError(f"{field}: {listed(fixed)} can change only by reading {attribute.name} again.")
        newer = {"name": attribute.name[:200]} | changed(options)
        self.inputs[reference] = {
            "path": attribute.version.place,
            "options": overlaid(attribute.overrides, newer),
            "spelled": self.spelled(attribute, overlaid(attribute.options_in_use, newer)),
            "simulated": attribute.simulated,
            "borrowed": attribute.is_borrowed_by(self.user),
        }
        if attribute.owner_id != self.user.id and attribute.version.is_one_column:
            self.inputs[reference]["alone"] = True
        self.versions.append(attribute.version)
        self.entries.append(attribute)
        return attribute

    def spelled(self, attribute: Entry, options: dict[str, Any]) -> str:
        """How the command line would name the same reading of the same file. A second of one name is in a folder."""
        name = attribute.upload.name if attribute.upload else f"{file_name(attribute.name)}.bedGraph"
        if not attribute.upload and attribute.version:
            options = {"gaps": attribute.gaps} | options
        files = self.namesakes.setdefault(name := name.replace("::", "_"), [])
        if (file := attribute.upload_id or attribute.id) not in files:
            files.append(file)
        folder = f"{files.index(file) + 1}/" if files.index(file) else "./" if name.startswith("-") else ""
        changes = {key: value for key, value in options.items() if (key, value) != ("name", stem_of(name))}
        return join_reference(folder + name, changes)

    def upload(self, upload: Upload) -> str:
        self.inputs[str(upload.id)] = {"path": upload.place, "spelled": upload.name}
        if upload.origin:
            self.inputs[str(upload.id)] |= {"origin": upload.origin, "size": upload.size}
        return str(upload.id)

    def genome(self, reference: str, version: Version | None = None) -> str:
        """`version` is that of an attribute which is being read again."""
        if reference == SAME_GENOME and version and version.genome:
            self.inputs[reference] = {"path": version.place, "spelled": version.genome}
            self.versions.append(version)
            return reference
        if genome := built_in(reference):
            return genome.name
        if upload := Upload.objects.filter(owner=self.user, purpose="genome", pk=as_id(reference)).first():
            return self.upload(upload)
        raise InputError(
            f"genome: {shown(reference)} is neither the id of your sizes file nor one of {', '.join(BUILT_IN)}."
        )

    def trained(self, reference: str, kind: Kind) -> str:
        if upload := Upload.objects.filter(owner=self.user, purpose="model", pk=as_id(reference)).first():
            return self.upload(upload)
        job = Job.objects.visible_to(self.user).filter(pk=as_id(reference), kind=kind.name, status="done").first()
        # The lock makes a deletion wait until it can see the job that needs this model.
        if not job or not Job.objects.select_for_update(no_key=True).filter(pk=job.pk).exists():
            raise InputError(
                f"trained: {shown(reference)} is the id of neither a finished {kind.name} job nor an uploaded model."
            )
        if not job.reveals_to(self.user):
            raise InputError(f"trained: not all inputs of {job.title} are shared with you, so its model is not either.")
        self.inputs[reference] = {
            "path": f"{job.place}/files/{kind.model_file}",
            "spelled": kind.model_file,
            "borrowed": job.is_borrowed_by(self.user),
        }
        return reference

    def submit(self, kind: str, title: str, params: dict[str, Any], **fields: Any) -> Job:
        quota.require_room(self.user)
        if Job.objects.filter(owner=self.user).unfinished().count() >= settings.QUEUED_JOBS:
            raise InputError(
                f"You have {settings.QUEUED_JOBS:,} unfinished jobs, the most there can be. Wait for some."
            )
        job = self.record(kind, title, params, **fields)
        transaction.on_commit(partial(broker.announce, job.id))
        return job

    def record(self, kind: str, title: str, params: dict[str, Any], **fields: Any) -> Job:
        wanted = {version.pk for version in self.versions}
        # The lock keeps a deletion from freeing these arrays before the job refers to them.
        if len(Version.objects.select_for_update(no_key=True).filter(pk__in=wanted).order_by("pk").values("pk")) < len(
            wanted
        ):
            raise InputError("One of the inputs has just been deleted.")
        job = Job.objects.create(
            owner=self.user, kind=kind, title=title[:255], params=params, inputs=self.inputs, **fields
        )
        job.pins.set(self.versions)
        job.used.set(self.entries)
        return job


def with_library(params: AnalysisParams, pins: Pins, origin: Job | None, project: Project | None) -> AnalysisParams:
    """An empty field that asks for the library gets every other track of it on the first input's genome.

    The tracks in which `origin` found the regions would stand out by construction, so they never serve. Nor do the
    other sets that were saved from it, such as the regions that changed the opposite way. A result that
    goes into a project with other people in it takes only tracks that those can see.
    """
    circular = set(map(str, origin.used.values_list("id", flat=True))) if origin else set()
    fields = list(references(params))
    given = [(option.name, name) for option, _, named in fields for name in named if not is_reference(name)]
    for option, mark, named in fields:
        if not mark.library or named:
            continue
        first = pins.attribute(given[0][1], given[0][0]) if given else None
        genome = first.version.genome if first and first.version else ""
        if not genome and params.genome and (chosen := built_in(params.genome)):
            genome = chosen.name
        entries = Entry.objects.visible_to(pins.user).filter(
            version__genome=genome, simulated=bool(first and first.simulated)
        )
        others = entries.exclude(pk__in=[as_id(path_in(name)) for _, name in given]).order_by("name", "id")
        if project and project.members.exists():
            others = others.filter(Q(pk__in=project.tracks.values("pk")) | Q(offered=True))
        if origin:
            others = others.exclude(made_from__endswith=origin.citation)
        found = [str(entry.id) for entry in others if entry.fits(mark.role) and not entry.waiting]
        independent = [key for key in found if key not in circular]
        if found and not independent:
            raise InputError(
                "The library's only tracks on this genome are those in which these regions were found, and they would "
                "stand out for that reason alone. Upload other tracks to test the regions against."
            )
        params = validated(type(params), changed(params) | {option.name: independent})
    return params


@transaction.atomic
def submit_analysis(
    user: User,
    kind: Kind,
    params: AnalysisParams,
    title: str = "",
    *,
    parent: Job | None = None,
    project: Project | None = None,
    demo: bool = False,
) -> Job:
    """`parent` is the job from which this one is started. If it is of the same analysis, this one is its rerun."""
    pins = Pins(user)
    params = with_library(params, pins, parent if parent and parent.kind != kind.name else None, project)
    used = [
        (mark, pins.attribute(reference, option.name))
        for option, mark, named in references(params)
        for reference in named
        if not is_reference(reference)
    ]
    values = changed(params)
    if params.genome:
        values["genome"] = pins.genome(params.genome)
    if trained := values.get("trained"):
        values["trained"] = pins.trained(trained, kind)
    if any(is_reference(reference) for _, _, named in references(params) for reference in named):
        # What is not installed is refused now, while the form is still open.
        source, pinned = Pinned(settings.DATA.root, pins.inputs), params.model_copy(update=values)
        with_references(pinned, source, genome_of(pinned, source))
    names = list(dict.fromkeys(attribute.name for mark, attribute in used if mark.extends and not mark.library))
    title, changes = one_line(title), None
    if parent and parent.kind == kind.name:
        changes = changes_from(parent, kind, values, pins.inputs)
        # A title that was made of the tracks' names is made anew, since the tracks may be others.
        title = title or (parent.title if parent.named else "")
    about = {"named": bool(title) and not demo, "parent": parent, "changes": changes, "demo": demo}
    title = title or f"{kind.title}: {listed([shortened(name, 40) for name in names], 2)}"
    job = pins.submit(kind.name, title, values, **about)
    if project:
        project.results.add(job)
    return job
