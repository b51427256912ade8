"""Choosing among thousands of tracks. A form lists the first few, and asks for the others as the user searches."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from django.http import Http404, HttpRequest, JsonResponse

from analysis.engine.params import FITTING_KINDS
from epigraph_web.accounts.models import user_of
from epigraph_web.library.catalogue import Listed, catalogue, words_in

SHOWN = 100


def groups_of(track: Listed) -> Iterator[str]:
    """What it can be picked by, such as "mark = H3K27ac". That never picks simulated tracks along with real ones."""
    note = " (simulated)" if track.simulated else ""
    yield from (f"{field} = {value}{note}" for field, value in track.fields.items())
    yield from (f"project = {name}{note}" for name in track.projects.values())


def shared_groups(tracks: list[Listed]) -> list[str]:
    """Those with several of these tracks."""
    counts = Counter(chain.from_iterable(map(groups_of, tracks)))
    return sorted(group for group, count in counts.items() if count > 1)


def matches(track: Listed, words: list[str], group: str) -> bool:
    return track.has_words(words) and (not group or group in groups_of(track))


def search(request: HttpRequest) -> JsonResponse:
    """The ids and labels of the tracks that fit a role and a search: the first few, or `all`."""
    if (role := request.GET.get("role", "features")) not in FITTING_KINDS:
        raise Http404
    words, group = words_in(request.GET.get("search", "")), request.GET.get("group", "")
    tracks = catalogue(user_of(request), ready=True)
    found = [track for track in tracks if track.fits(role) and matches(track, words, group)]
    shown = found if "all" in request.GET else found[:SHOWN]
    return JsonResponse({"count": len(found), "tracks": [(track.id, track.label) for track in shown]})
