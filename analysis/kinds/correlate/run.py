"""Every pair of the tracks."""

from itertools import combinations
from typing import Any

import polars as pl

from analysis import words
from analysis.context import Context
from analysis.kinds.correlate import Params, WindowParams
from analysis.kinds.correlate.compare import compare
from analysis.kinds.correlate.coverage import coverage_notes
from analysis.kinds.correlate.observe import Observer
from analysis.result import Result
from analysis.tables import bed_text
from attributes.errors import InputError, counted

PAIR_TYPES = {
    "r": pl.Float64,
    "r_min": pl.Float64,
    "r_max": pl.Float64,
    "recommended_size": pl.Int64,
    "problem": pl.String,
}


def run(params: Params, context: Context) -> Result:
    tracks = context.many("tracks")
    if len(tracks) < 2:
        raise InputError("tracks: choose at least two.")
    observer = Observer(
        context.layout,
        params.bin_size,
        context.optional("regions"),
        params.weighting == "piece",
        params.keep_long_zeros,
    )
    for track in tracks:
        observer.require_fit(track)
    pairs = list(combinations(tracks, 2))
    facts = []
    parts: dict[str, list[pl.LazyFrame]] = {}
    for number, (a, b) in enumerate(pairs):
        context.progress(number / len(pairs), f"Correlating {a.name} with {b.name}")
        comparison = compare(a, b, observer, params, context)
        facts.append(comparison.facts)
        for name, table in comparison.tables.items():
            parts.setdefault(name, []).append(context.set_aside(table))
    defined = [pair for pair in facts if not pair["problem"]]
    problems = [pair["problem"] for pair in facts if pair["problem"]]
    if not defined:
        raise InputError(problems[0])
    tables: dict[str, pl.DataFrame | pl.LazyFrame] = {name: pl.concat(frames) for name, frames in parts.items()}
    tables = {"pairs": pl.DataFrame(facts, schema_overrides=PAIR_TYPES), **tables}
    notes = problems[:10] + coverage_notes(tracks, context, keep_long_zeros=params.keep_long_zeros)
    if without := sum(pair["recommended_size"] is None for pair in defined):
        notes.append(
            f"For {counted(without, 'pair')}, no window has 10 {observer.unit}s with variation in both tracks."
        )
    summary = {"tracks": [track.name for track in tracks], "unit": observer.unit, "pairs": len(pairs)}
    summary |= {"regions": sum(pair["regions"] for pair in facts)}
    if len(pairs) == 1:
        summary |= {key: facts[0][key] for key in ("r", "n", "bases", "recommended_size")}
    label = pl.concat_str("a", "b", "direction", separator="|")
    return Result(
        headline=headline(defined, len(tracks), params),
        methods=methods(params, observer),
        summary=summary,
        tables=tables,
        files={"regions.bed": bed_text(tables["regions"], label)},
        notes=notes,
        public={*tables, "regions.bed"},
    )


def headline(pairs: list[dict[str, Any]], tracks: int, params: Params) -> str:
    best, worst = max(pairs, key=lambda pair: pair["r"]), min(pairs, key=lambda pair: pair["r"])
    if tracks == 2:
        found = f"{counted(best['regions'], 'region')} stand out by {rule(params)}."
        return (
            f"{best['a']} and {best['b']} correlate with r = {best['r']:.2f} over {words.bases(best['bases'])}. {found}"
        )
    return (
        f"Of {tracks} tracks, {best['a']} and {best['b']} agree most (r = {best['r']:.2f}), "
        f"and {worst['a']} and {worst['b']} least (r = {worst['r']:.2f})."
    )


def rule(params: WindowParams) -> str:
    if params.select == "z":
        return f"a window's |z| ≥ {params.threshold:g}, which describes and does not test"
    return f"being in the outer {params.threshold:.1%} of either tail, which describes and does not test"


def methods(params: Params, observer: Observer) -> str:
    weighted = "weighted by their length" if observer.by_length else "each counted once"
    observations = {
        "piece": f"the pieces on which both tracks are constant, {weighted}",
        "bin": f"base-weighted means in bins of {words.bases(params.bin_size or 0)}",
        "region": f"base-weighted means over the regions of {observer.regions and observer.regions.name}",
    }[observer.unit]
    return (
        f"For each pair of tracks, Pearson's r was computed over {observations}: over the genome, per chromosome, "
        f"and in sliding windows that overlap by {params.overlap:.0%} and hold at least 10 observations. Windows were "
        f"compared with those of the same size on the same chromosome and selected by {rule(params)}. Selected "
        "windows that overlap and deviate in one direction were merged into regions."
    )
