"""From tracks to the panels of the figure: scaled for depth, set against their controls, and averaged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, cast

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.profile import Params
from analysis.kinds.profile.depth import mean_coverage, territory_of
from analysis.kinds.profile.outputs import Family, PanelFacts
from analysis.methods.differences.measuring import in_use
from analysis.methods.differences.scaling import relative
from analysis.methods.profiles import Bins, matrix_of
from analysis.methods.sample_fields import controls_among, controls_of, has_spike_in, mark_of, spike_ins
from analysis.methods.sample_groups import fields_of
from analysis.text import words
from attributes import sequence
from attributes.attribute import Attribute
from attributes.errors import InputError, listed, shown
from attributes.layout import Layout

EVEN = "× mean coverage"
LIFTED = {"factors": f"{EVEN}, normalised", "spike-in": f"{EVEN}, by spike-in"}
Lift = Literal["spike-in", "factors"]
"""What sets a track above or below the others of its mark, once all are at one depth."""
RATIO = "log2 over control"
UNEVEN = 2
"""Coverage tracks whose means differ more than this are worth a note."""
DNA_UNITS = {"gc": "GC share", "cpg_oe": "CpG observed / expected", "repeats": "share in repeats"}


@dataclass(frozen=True)
class Scaled:
    track: Attribute
    layout: Layout
    factor: float = 1.0

    def matrix(self, sites: pl.DataFrame, bins: Bins, work: Work) -> np.ndarray:
        matrix = matrix_of(self.track, sites, bins, work, self.layout)
        if self.factor != 1:
            matrix *= self.factor
        return matrix


@dataclass(frozen=True)
class Replicate:
    signal: Scaled
    controls: tuple[Scaled, ...] = ()
    pseudocount: float | None = None
    """With this, the log2 ratio to the controls' mean is taken, and otherwise the difference."""

    def matrix(self, sites: pl.DataFrame, bins: Bins, work: Work) -> np.ndarray:
        matrix = self.signal.matrix(sites, bins, work)
        if not self.controls:
            return matrix
        control = mean_matrix(self.controls, sites, bins, work)
        if self.pseudocount is None:
            return np.subtract(matrix, control, out=matrix)
        matrix += self.pseudocount
        control += self.pseudocount
        return np.log2(np.divide(matrix, control, out=matrix), out=matrix)


@dataclass(frozen=True)
class Panel:
    name: str
    unit: str
    family: Family
    replicates: tuple[Replicate, ...]
    lifted_by: Lift | None = None
    control_level: str | None = None
    """What its controls were scaled to, in words."""

    @property
    def facts(self) -> PanelFacts:
        return {"name": self.name, "unit": self.unit, "family": self.family, "averaged": len(self.replicates)}

    @property
    def scaling(self) -> pl.DataFrame:
        rows = [
            (self.name, part.track.name, "signal" if part is one.signal else "control", part.factor, one.pseudocount)
            for one in self.replicates
            for part in (one.signal, *one.controls)
        ]
        columns = dict.fromkeys(["track", "input", "role"], pl.String) | dict.fromkeys(
            ["factor", "pseudocount"], pl.Float64
        )
        return pl.DataFrame(rows, columns, orient="row")

    @property
    def is_combined(self) -> bool:
        return len(self.replicates) > 1 or bool(self.replicates[0].controls)

    def matrix(self, sites: pl.DataFrame, bins: Bins, work: Work) -> np.ndarray:
        return mean_matrix(self.replicates, sites, bins, work)


def mean_matrix(
    parts: tuple[Scaled, ...] | tuple[Replicate, ...], sites: pl.DataFrame, bins: Bins, work: Work
) -> np.ndarray:
    """In each cell, the mean of the parts that have data there."""
    if len(parts) == 1:
        return parts[0].matrix(sites, bins, work)
    total, counts = (np.zeros((sites.height, bins.count), kind) for kind in (np.float64, np.uint8))
    for part in parts:
        matrix = part.matrix(sites, bins, work)
        known = ~np.isnan(matrix)
        np.add(total, matrix, out=total, where=known)
        counts += known
    with np.errstate(invalid="ignore"):
        return np.divide(total, counts, out=matrix, casting="same_kind")


class Nature(NamedTuple):
    """What a track's values are."""

    unit: str
    family: Family
    level: float | None = None
    """Of coverage, which deeper sequencing would multiply: its mean over the territory."""


def panels_of(params: Params, tracks: list[Attribute], work: Work) -> list[Panel]:
    controls = controls_for(params, tracks)
    serving = {control.name for named in controls.values() for control in named}
    drawn = [track for track in tracks if track.name not in serving]
    is_mixed = len({track.methylation_scale for track in tracks} - {None}) > 1
    territory = territory_of([track for track in tracks if track.is_of_reads], work)
    layouts = {track: territory if track.is_of_reads else work.layout for track in tracks}
    found = work.map(lambda track: nature_of(track, is_mixed, layouts[track], work), tracks)
    natures = dict(zip(tracks, found, strict=True))
    covering = [track for track in drawn if natures[track].level]
    libraries = [track for track in covering if track.fragments]
    evened = {"equal": covering, "auto": libraries if len(libraries) > 1 else [], "as-is": []}[params.depth]
    marks = marks_of(tracks)
    if params.factors:
        lifts = factor_lifts(params, {track: natures[track].level or 0 for track in covering})
    else:
        lifts = spike_lifts(evened, marks, work) if params.depth == "auto" else {}
    evened = list(dict.fromkeys([*evened, *lifts]))

    def scaled(track: Attribute) -> Scaled:
        if track in evened:
            return Scaled(track, layouts[track], lifts.get(track, 1) / cast(float, natures[track].level))
        return Scaled(track, layouts[track], track.to_percent if is_mixed else 1)

    panels = []
    for track in drawn:
        unit, family, _ = natures[track]
        lift: Lift | None = None if track not in lifts else "factors" if params.factors else "spike-in"
        unit = LIFTED[lift] if lift else EVEN if track in evened else unit
        panel = Panel(track.name, unit, family, (Replicate(scaled(track)),), lift)
        if controls.get(track.name):
            panel = against(panel, [scaled(control) for control in controls[track.name]], natures, params)
        panels.append(panel)
    if params.factors and (bare := [track.name for track in covering if track not in lifts]):
        work.notes.append(f"Without a factor, and so not on the others' scale: {listed(bare)}.")
    if params.depth == "auto":
        work.notes += depth_notes(
            {track: natures[track].level or 0 for track in covering if track not in evened}, marks
        )
        if unscaled := [track.name for track in covering if track not in evened and has_spike_in(track)]:
            work.notes.append(
                f"Only files of reads are scaled by their spike-in. Drawn as they are, for want of factors: "
                f"{listed(unscaled)}."
            )
    return averaged(panels, params.average_by, marks) if params.average_by else panels


def marks_of(tracks: list[Attribute]) -> dict[Attribute, str]:
    """A control that states no mark has none in common with the tracks that it serves."""
    controls = controls_among(tracks)
    return {track: mark_of(track) or ("control" if track in controls else "") for track in tracks}


def factor_lifts(params: Params, levels: dict[Attribute, float]) -> dict[Attribute, float]:
    """The mean coverage of each track that has a factor, once multiplied, against that of the others."""
    factors = params.factor_of
    scaled = {track: level * factors[track.name] for track, level in levels.items() if track.name in factors}
    if not scaled:
        raise InputError(f"factors: none is for a track of coverage here ({listed([track.name for track in levels])}).")
    return dict(zip(scaled, relative(np.array(list(scaled.values()))).tolist(), strict=True))


def spike_lifts(libraries: list[Attribute], marks: dict[Attribute, str], work: Work) -> dict[Attribute, float]:
    """Each library's fragments per spike-in read, against those of the others of its mark."""
    lifts: dict[Attribute, float] = {}
    for mark in dict.fromkeys(marks.values()):
        alike = [track for track in libraries if marks[track] == mark]
        if spikes := spike_ins(alike):
            fragments = np.array([in_use(track, work.layout) for track in alike])
            lifts |= dict(zip(alike, relative(fragments / spikes.sizes).tolist(), strict=True))
    return lifts


def nature_of(track: Attribute, as_percent: bool, layout: Layout, work: Work) -> Nature:
    if track.kind == "sequence":
        sequence.require_single(track)
        measure = track.measure or "gc"
        return Nature(DNA_UNITS.get(measure, f"{measure.partition(':')[2]} per base"), "dna")
    if track.type == "methylation":
        is_percent = as_percent or track.methylation_scale == "percent"
        return Nature("% methylated" if is_percent else "share methylated", "methylation")
    if track.kind == "regions" or (track.is_indicator and not track.is_of_reads):
        return Nature("share covered", "regions")
    if not track.is_of_reads and track.has_negatives:
        return Nature("signed signal", "signed")
    if track.peaks:
        return Nature("peak score", "signal")
    return Nature("signal", "signal", mean_coverage(track, layout, work))


def depth_notes(levels: dict[Attribute, float], marks: dict[Attribute, str]) -> Iterator[str]:
    """Tracks of one mark will be read as more or less of it, so say if the whole of one is higher."""
    for mark in dict.fromkeys(marks[track] for track in levels):
        alike = sorted((track for track in levels if marks[track] == mark), key=levels.__getitem__)
        if (ratio := levels[alike[-1]] / levels[alike[0]]) > UNEVEN:
            yield (
                f"Over the genome, {alike[-1].name} is {ratio:.1f} times as high as {alike[0].name}, and both are "
                "drawn as they are. If that is sequencing depth, set depth to equal."
            )


def controls_for(params: Params, tracks: list[Attribute]) -> dict[str, list[Attribute]]:
    if params.versus_control == "no":
        return {}
    # Peaks have had their control.
    peaks = {track.name for track in tracks if track.is_set and not track.is_of_reads}
    controls = {name: named for name, named in controls_of(tracks).items() if name not in peaks}
    if not controls:
        raise InputError(
            "versus_control: no signal among the tracks names its control. Give the sample sheet a column control, or "
            "a track the read option field.control=NAME, where NAME is another of the tracks."
        )
    return controls


def against(panel: Panel, controls: list[Scaled], natures: dict[Attribute, Nature], params: Params) -> Panel:
    signal, divides = panel.replicates[0].signal, params.versus_control == "divide"
    nature = natures[signal.track]
    if other := [one.track.name for one in controls if natures[one.track].unit != nature.unit]:
        raise InputError(
            f"versus_control: {panel.name} and its control {other[0]} measure different things. Check the field "
            "control, and the read option type."
        )
    if empty := [one.track.name for one in (signal, *controls) if natures[one.track].level == 0]:
        raise InputError(f"versus_control: {empty[0]} is zero throughout, so it cannot be scaled. Leave it out.")
    if divides and nature.level is None:
        raise InputError(f"versus_control: {panel.name} is not coverage, so a ratio means nothing. Choose subtract.")
    # A control that was lifted with its track would divide that out again.
    is_apart = divides and panel.lifted_by
    level = 1.0 if is_apart else signal.factor * (nature.level or 0)
    if level and (params.depth != "as-is" or panel.lifted_by):
        controls = [replace(one, factor=level / cast(float, natures[one.track].level)) for one in controls]
        panel = replace(panel, control_level="a mean coverage of 1" if is_apart else "the same mean coverage")
    replicate = Replicate(signal, tuple(controls), level if divides else None)
    return replace(
        panel, unit=RATIO if divides else f"{panel.unit} − control", family="signed", replicates=(replicate,)
    )


def averaged(panels: list[Panel], fields: list[str], marks: dict[Attribute, str]) -> list[Panel]:
    """A track that lacks one of the fields stays by itself."""
    tracks = [panel.replicates[0].signal.track for panel in panels]
    known = [fields_of(track) | ({"mark": marks[track]} if marks[track] else {}) for track in tracks]
    names = list(dict.fromkeys(name for has in known for name in has))
    if absent := [field for field in fields if field.lower() not in map(str.lower, names)]:
        raise InputError(
            f"average_by: no track has the field {shown(absent[0])}. They have {listed(names, 20) or 'none'}. Fields "
            "come from a sample sheet, or from read options such as sample=K562."
        )
    fields = [name for field in fields for name in names if name.lower() == field.lower()]
    if len({has.get("mark") for has in known}) > 1 and "mark" not in fields:
        fields.append("mark")
    alike: dict[str | tuple[str, ...], list[Panel]] = {}
    for panel, has in zip(panels, known, strict=True):
        is_described = all(field in has for field in fields if field != "mark") and has.keys() & set(fields)
        alike.setdefault(tuple(has.get(field, "") for field in fields) if is_described else panel.name, []).append(
            panel
        )
    found: dict[str, Panel] = {}
    for key, (first, *others) in alike.items():
        if other := next((panel for panel in others if panel.unit != first.unit), None):
            raise InputError(
                f"average_by: {first.name} ({first.unit}) cannot be averaged with {other.name} ({other.unit}). Give "
                "them different values of the field mark."
            )
        name = words.unused(key if isinstance(key, str) else " ".join(filter(None, key)), found)
        found[name] = replace(first, name=name, replicates=tuple(panel.replicates[0] for panel in (first, *others)))
    return list(found.values())
