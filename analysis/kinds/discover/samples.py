"""Which track is which mark of which sample."""

import re
from dataclasses import dataclass, field

from analysis.kinds.discover import MOST_MARKS
from analysis.methods.sample_fields import CONTROL_MARKS, MATERIAL, controls_of, plain_mark
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.meaning import are_whole
from attributes.sample_names import SEPARATORS, from_names, sample_and_mark, telling_parts, without_replicate

ONLY_SAMPLE = "sample"


@dataclass(frozen=True)
class Panel:
    """The tracks as marks of samples."""

    marks: list[str]
    samples: dict[str, dict[str, list[Attribute]]]
    """By sample and mark. A mark has several attributes where each holds other chromosomes, or is a replicate."""
    controls: dict[str, list[Attribute]]
    """By the name of the track that they are the control of."""
    backgrounds: dict[str, list[Attribute]] = field(default_factory=dict)
    """By sample: its controls, also those that are no reads and so cannot serve in binarising."""


def panel_of(tracks: list[Attribute], names: list[str], notes: list[str]) -> Panel:
    if dna := [track.name for track in tracks if track.kind == "sequence"]:
        raise InputError(f"tracks: {dna[0]} is DNA, not a mark. Leave it out.")
    names = [re.sub(r"\s", " ", name).strip() or "unnamed" for name in names]
    controls = controls_of(tracks)
    serving = {control.name for named in controls.values() for control in named}
    names = [name for track, name in zip(tracks, names, strict=True) if track.name not in serving]
    tracks = [track for track in tracks if track.name not in serving]
    unassigned = [track.name for track in tracks if not track.sample]
    if tracks and all("mark" in track.fields for track in tracks) and len(unassigned) in (0, len(tracks)):
        pairs = [(sample, track.fields["mark"]) for sample, track in zip(samples_of(tracks), tracks, strict=True)]
    elif not unassigned:
        pairs = list(map(pair_of, tracks, names))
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
        alike = [part for part in parts if replicate_of(part) == replicate_of(track)]
        if any(part.spans.keys() & track.spans.keys() for part in alike):
            raise InputError(
                f"Two tracks are the mark {mark} of {'one sample' if unassigned else sample}. Set the read option "
                "sample if they are of different samples, name if they are different marks, or the field replicate."
            )
        parts.append(track)
    require_few_marks(len(spellings))
    if pooled := [
        f"{mark} of {sample}" for sample, has in samples.items() for mark in has if replicates(has[mark]) > 1
    ]:
        notes.append(f"Replicates are pooled, of {listed(pooled)}: reads are added, peaks united and signals averaged.")
    return Panel(list(spellings.values()), samples, controls)


def is_read_counts(track: Attribute) -> bool:
    return track.is_of_reads and (bool(track.fragments) or are_whole(track.track.values))


def with_controls(panel: Panel, by_name: bool, notes: list[str]) -> Panel:
    """The panel with each sample's controls. `by_name` makes marks such as Input controls, if others are left."""
    named = [mark for mark in panel.marks if by_name and plain_mark(mark) in CONTROL_MARKS]
    if any(has.keys() <= set(named) for has in panel.samples.values()):
        named = []
    samples, controls, backgrounds = {}, dict(panel.controls), {}
    for sample, has in panel.samples.items():
        samples[sample] = {mark: parts for mark, parts in has.items() if mark not in named}
        own = [part for mark in named for part in has.get(mark, [])]
        for parts in samples[sample].values():
            if own and all(map(is_read_counts, [*own, *parts])) and not any(part.name in controls for part in parts):
                controls |= {part.name: own for part in parts}
        serving = (control for parts in has.values() for part in parts for control in controls.get(part.name, []))
        backgrounds[sample] = list({control.name: control for control in (*own, *serving)}.values())
    if named:
        notes.append(
            f"{listed(named)} was taken as the control, and not as a mark. Read counts are compared with it, and it "
            "flags artefact states. To model it, set controls_as_marks."
        )
    return Panel([mark for mark in panel.marks if mark not in named], samples, controls, backgrounds)


def pair_of(track: Attribute, name: str) -> tuple[str, str]:
    """The sample and mark of a track that has a sample. Its mark is a field, or is in its name or its sample's."""
    sample = str(track.sample)
    name = without_replicate(name)[0].strip(SEPARATORS) if replicate_of(track) else name
    if "mark" in track.fields or track.format == "binary" or name.casefold() != sample.casefold():
        return sample, track.fields.get("mark") or without(name, sample)
    rest, mark = sample_and_mark(without_replicate(sample)[0])
    if not mark:
        raise InputError(
            f"tracks: nothing says which mark {track.name} is. Give it the field mark, as a sheet's column."
        )
    return rest or ONLY_SAMPLE, mark


def replicate_of(track: Attribute) -> str:
    return track.fields.get("replicate", "")


def replicates(parts: list[Attribute]) -> int:
    return len(set(map(replicate_of, parts)))


def samples_of(tracks: list[Attribute]) -> list[str]:
    """The sample of each track, all of which have a mark. Where no sample has two marks, it is what they are of."""
    samples = [track.sample or ONLY_SAMPLE for track in tracks]
    marks = [track.fields["mark"] for track in tracks]
    if len(set(zip(samples, marks, strict=True))) > len(set(samples)):
        return samples
    if telling := [field for field in MATERIAL if all(field in track.fields for track in tracks)]:
        varying = [field for field in telling if len({track.fields[field] for track in tracks}) > 1] or telling[:1]
        return ["_".join(track.fields[field] for field in varying) for track in tracks]
    samples = list(map(without, samples, marks))
    if len(set(marks)) > 1 and len(set(zip(samples, marks, strict=True))) == len(set(samples)):
        raise InputError(
            "tracks: each sample has only one mark, so nothing says which belong together. Give the marks of one "
            "cell type the same sample, or the same field cell_type."
        )
    return samples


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
        found = found or [mark for mark in marks if plain_mark(mark) == plain_mark(name)]
        if len(found) != 1 or found[0] in renamed.values():
            raise InputError(
                f"{name} is not just one of the model's marks, which are {listed(marks, 20)}. Leave it out, or give it "
                "the model's name with the read option name."
            )
        renamed[name] = found[0]
    samples = {sample: {renamed[name]: parts for name, parts in has.items()} for sample, has in panel.samples.items()}
    return Panel(marks, samples, panel.controls, panel.backgrounds)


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
    notes.append(
        f"{problem}. Those marks are left out of the likelihood. A state that only they tell from another will seem "
        "lost in that sample, also in integrate: that is no finding."
    )
