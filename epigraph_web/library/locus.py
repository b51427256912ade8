"""The locus view of the library's tracks, without an analysis."""

from dataclasses import dataclass, replace

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from analysis.pages.render import download, sections_html, selection_of
from analysis.pages.sections import link
from attributes.attribute import Attribute
from attributes.errors import InputError
from epigraph_web.accounts.models import user_of
from epigraph_web.jobs.pins import as_id
from epigraph_web.library.catalogue import catalogue
from epigraph_web.library.models import Entry
from epigraph_web.library.references import shelf
from epigraph_web.responses import attachment

MOST_OFFERED = 2_000


@dataclass
class Tracks:
    """What one user may draw. `wanted` are the ids that the URL names."""

    user: User
    wanted: list[str]

    @classmethod
    def of(cls, request: HttpRequest) -> "Tracks":
        keys = [*request.GET.get("show", "").split(","), request.GET.get("add", ""), *request.GET.getlist("track")]
        return cls(user_of(request), [key for key in keys[:500] if str(as_id(key)) == key])

    def __post_init__(self) -> None:
        self.opened: dict[str, Attribute] = {}
        usable = Entry.objects.visible_to(self.user).ready()
        self.entries = {str(entry.id): entry for entry in usable.filter(pk__in=self.wanted)} if self.wanted else {}

    def names(self, genome: str | None) -> dict[str, str]:
        fitting = [
            each for each in catalogue(self.user, ready=True, short=True) if not genome or each.genome in (genome, "")
        ]
        return {each.id: each.label for at, each in enumerate(fitting) if at < MOST_OFFERED or each.id in self.entries}

    def open(self, key: str) -> Attribute:
        if key not in self.opened:
            self.opened[key] = replace(self.entries[key].opened(), name=self.entries[key].name)
        return self.opened[key]


def page(request: HttpRequest) -> HttpResponseBase:
    """The library's list sends its ticked tracks as `track`."""
    from analysis.pages import locus, scene  # They load the compiler.

    tracks, query = Tracks.of(request), request.GET.dict()
    keys = [key for key in tracks.wanted if key in tracks.entries]
    if not keys:
        raise InputError("Choose at least one of your library's tracks to look at.")
    drawn = scene.of_library([tracks.open(key) for key in keys], tracks, shelf())
    if "track" in query or not query.get("locus"):
        show = ",".join([*keys, *drawn.staying])
        return redirect(request.path + link(show=show, locus=query.get("locus") or locus.opening(tracks.open(keys[0]))))
    shown = locus.scene_page(drawn, selection_of(query))
    if "download" in query:
        return attachment(*download(shown, query))
    context = {"title": shown.title, "body": sections_html(drawn, shown, query)}
    return render(request, "library/locus.html", context)
