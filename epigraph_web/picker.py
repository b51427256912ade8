"""Choosing among thousands of tracks. A form lists the first few, and asks for the others as the user searches."""

from collections import Counter
from collections.abc import Iterable, Iterator

from django.http import Http404, HttpRequest, JsonResponse

from analysis.engine.params import FITTING_KINDS
from epigraph_web.accounts.models import user_of
from epigraph_web.library.catalogue import Listed, catalogue

SHOWN = 100


def groups_of(track: Listed) -> Iterator[str]:
    """What it can be picked by, such as "mark = H3K27ac"."""
    yield from (f"{field} = {value}" for field, value in track.fields.items())
    yield from (f"project = {name}" for name in track.projects.values())


def shared_groups(tracks: Iterable[Listed]) -> list[str]:
    """Those with several of these tracks."""
    counts = Counter(group for track in tracks for group in groups_of(track))
    return sorted(group for group, count in counts.items() if count > 1)


def matches(track: Listed, words: list[str], group: str) -> bool:
    text = " ".join([track.label, *track.fields.values(), *track.projects.values()]).casefold()
    return all(word in text for word in words) and (not group or group in groups_of(track))


def search(request: HttpRequest) -> JsonResponse:
    """The ids and labels of the tracks that fit a role and a search: the first few, or `all`."""
    if (role := request.GET.get("role", "features")) not in FITTING_KINDS:
        raise Http404
    words, group = request.GET.get("search", "").casefold().split(), request.GET.get("group", "")
    tracks = catalogue(user_of(request), ready=True)
    found = [(track.id, track.label) for track in tracks if track.fits(role) and matches(track, words, group)]
    return JsonResponse({"count": len(found), "tracks": found if "all" in request.GET else found[:SHOWN]})
