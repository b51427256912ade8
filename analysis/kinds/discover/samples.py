"""Which track is which mark of which sample."""

import re
from dataclasses import dataclass

from analysis.kinds.discover import MOST_MARKS
from analysis.kinds.discover.names import SEPARATORS, from_names, telling_parts
from attributes.attribute import Attribute
from attributes.errors import InputError, listed

ONLY_SAMPLE = "sample"


@dataclass(frozen=True)
class Panel:
    """The tracks as marks of samples."""

    marks: list[str]
    samples: dict[str, dict[str, list[Attribute]]]
    """By sample and mark. A mark has several attributes where each holds other chromosomes."""


def panel_of(tracks: list[Attribute], names: list[str], notes: list[str]) -> Panel:
    if dna := [track.name for track in tracks if track.kind == "sequence"]:
        raise InputError(f"tracks: {dna[0]} is DNA, not a mark. Leave it out.")
    names = [re.sub(r"\s", " ", name).strip() or "unnamed" for name in names]
    unassigned = [track.name for track in tracks if not track.sample]
    if not unassigned:
        pairs = [(str(t.sample), without(name, str(t.sample))) for t, name in zip(tracks, names, strict=True)]
    elif len(unassigned) < len(tracks):
        raise InputError(f"Some tracks name their sample, but not {listed(unassigned)}. Set the read option sample.")
    elif pairs := from_names(names):
        notes.append(
            f"The tracks' names were read as samples {listed(list(dict.fromkeys(sample for sample, _ in pairs)))} and "
            "their marks. If that is wrong, set the read option sample."
        )
    else:
        pairs = [(ONLY_SAMPLE, name) for name in names]
    spellings: dict[str, str] = {}
    samples: dict[str, dict[str, list[Attribute]]] = {}
    for track, (sample, mark) in zip(tracks, pairs, strict=True):
        mark = spellings.setdefault(mark.casefold(), mark)
        parts = samples.setdefault(sample, {}).setdefault(mark, [])
        if any(part.spans.keys() & track.spans.keys() for part in parts):
            raise InputError(
                f"Two tracks are the mark {mark} of {'one sample' if unassigned else sample}. Set the read option "
                "sample if they are of different samples, or name if they are different marks."
            )
        parts.append(track)
    require_few_marks(len(spellings))
    return Panel(list(spellings.values()), samples)


def without(name: str, sample: str) -> str:
    """The name without the sample's: K562_H3K4me3 of K562 is the mark H3K4me3."""
    apart = f"[{SEPARATORS}]"
    rest = re.sub(rf"(^|{apart}){re.escape(sample)}(?={apart}|$)", "", name, count=1, flags=re.I)
    return rest.strip(SEPARATORS) or name


def check_crowd(files: list[tuple[str, str | None]]) -> None:
    """Refuse too many marks before any is read."""
    names = [name for name, _ in files]
    if not any(sample for _, sample in files) and not from_names(names):
        require_few_marks(len(set(names)))


def require_few_marks(count: int) -> None:
    if count > MOST_MARKS:
        raise InputError(f"These are {count:,} marks, and the limit is {MOST_MARKS}. Group them by sample.")


def matched(panel: Panel, marks: list[str]) -> Panel:
    """The same tracks under a model's marks. Names may differ around the mark, as in E116_H3K4me3_peaks."""
    renamed: dict[str, str] = {}
    ours, theirs = (dict(zip(names, telling_parts(names), strict=True)) for names in (panel.marks, marks))
    for name in panel.marks:
        exact = [mark for mark in marks if mark.casefold() == name.casefold()]
        found = exact or [mark for mark in marks if without(name, mark) != name]
        found = found or [mark for mark in marks if theirs[mark].casefold() == ours[name].casefold()]
        if len(found) != 1 or found[0] in renamed.values():
            raise InputError(
                f"{name} is not just one of the model's marks, which are {listed(marks, 20)}. Leave it out, or give it "
                "the model's name with the read option name."
            )
        renamed[name] = found[0]
    samples = {sample: {renamed[name]: parts for name, parts in has.items()} for sample, has in panel.samples.items()}
    return Panel(marks, samples)


def check_complete(panel: Panel, problem: str, allowed: bool, notes: list[str]) -> None:
    """Refuse samples that lack some marks, or if that is allowed, note them."""
    absent = {sample: [mark for mark in panel.marks if mark not in has] for sample, has in panel.samples.items()}
    gaps = [f"{sample} lacks {listed(marks)}" for sample, marks in absent.items() if marks]
    if not gaps:
        return
    problem += ": " + "; ".join(gaps[:3]) + (f"; and {len(gaps) - 3:,} more" if len(gaps) > 3 else "")
    if not allowed:
        raise InputError(
            f"{problem}. Name each mark alike with the read option name, or set allow_missing_marks to leave "
            "those out of the likelihood."
        )
    notes.append(f"{problem}. Those marks are left out of the likelihood, not read as absent.")
