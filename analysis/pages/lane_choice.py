"""Which lanes a locus view shows, in what order and under what labels. All of it is in the URL.

`show` lists their keys, `add` is one more, `label_KEY` replaces a name, and `scale=own` gives each its own axis.
"""

from analysis.pages.scene import GENES, ISLANDS, Scene
from analysis.pages.sections import Choices, LaneForm, LaneRow, Section, Selection, Text
from attributes.errors import counted

LANES = 24
"""On one page, unless the reader chooses."""
MOST_LANES = 60
LABEL = "label_"
LABEL_LENGTH = 200
NO_LANES = "none"


def chosen_lanes(scene: Scene, selection: Selection) -> tuple[list[str], list[Section]]:
    """The keys, and any sections that go with the choice."""
    sections: list[Section] = []
    if "show" in selection:
        keys = [key for key in selection["show"].split(",") if key != NO_LANES]
    else:
        count = len(scene.paged)
        pages = {first: f"{first + 1} to {min(first + LANES, count)}" for first in range(0, count, LANES)}
        first = next((first for first in pages if str(first) == selection.get("lanes")), 0)
        if count > LANES:
            sections.append(Choices("Tracks", "lanes", pages, first))
        keys = [*scene.paged[first : first + LANES], *scene.staying]
    if added := selection.get("add"):
        keys.insert(next((at for at, key in enumerate(keys) if key in (ISLANDS, GENES)), len(keys)), added)
    keys = list(dict.fromkeys(keys))
    known = [key for key in keys if key in scene.offers]
    if lost := len(keys) - len(known):
        text = f"Not shown: {counted(lost, 'track')} that you cannot see here, or on another genome, or deleted."
        sections.append(Text("", text, warning=True))
    if len(known) > MOST_LANES:
        sections.append(Text("", f"Only the first {MOST_LANES} tracks are shown.", warning=True))
    return known[:MOST_LANES], sections


def settled(selection: Selection, keys: list[str]) -> dict[str, str]:
    """The selection that this view's links build on."""
    changes = {"show": listed(keys)} if "add" in selection else {}
    return {key: value for key, value in selection.items() if key not in ("add", "at", "edit")} | changes


def listed(keys: list[str]) -> str:
    return ",".join(keys) or NO_LANES


def label_of(key: str, selection: Selection) -> str:
    return " ".join(selection.get(LABEL + key, "").split())[:LABEL_LENGTH]


def lane_form(scene: Scene, selection: Selection, keys: list[str], is_open: bool) -> LaneForm:
    def swapped(at: int) -> str | None:
        return listed([*keys[:at], keys[at + 1], keys[at], *keys[at + 2 :]]) if 0 <= at < len(keys) - 1 else None

    rows = [
        LaneRow(
            LABEL + key,
            scene.offers[key].name,
            label_of(key, selection),
            {"Up": swapped(at - 1), "Down": swapped(at), "Hide": listed(keys[:at] + keys[at + 1 :])},
        )
        for at, key in enumerate(keys)
    ]
    others = {key: offer.name for key, offer in scene.offers.items() if key not in keys}
    in_library = {key: others.pop(key) for key in scene.in_library if key in others}
    set_here = {"show", "scale", "lanes", *(row.field for row in rows)}
    return LaneForm(
        "Add, order, hide or label tracks",
        rows,
        {name: value for name, value in selection.items() if name not in set_here},
        listed(keys),
        {title: options for title, options in {"Not shown": others, "Your library": in_library}.items() if options},
        selection.get("scale") == "own",
        is_open,
    )
