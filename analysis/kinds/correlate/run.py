"""Every pair of the tracks."""

from itertools import combinations
from typing import cast

import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Mapper, Work, in_turn
from analysis.kinds.correlate import MOST_CHECKED, MOST_INPUTS, Params, groups, overlap, wording
from analysis.kinds.correlate.checks import checked
from analysis.kinds.correlate.outputs import CHECK_OUTPUTS, Summary
from analysis.kinds.correlate.structure import structure
from analysis.methods.correlation.compare import PAIR_TYPES, Comparison, compare, tables_of
from analysis.methods.correlation.facts import PairFacts
from analysis.methods.correlation.observe import KEPT_OBSERVATIONS, Observer
from analysis.methods.correlation.pair import Totals
from analysis.methods.correlation.wording import scaled_away
from analysis.methods.coverage import coverage_notes
from analysis.methods.differences.choice import given_sites
from analysis.methods.differences.pair import NOT_COMPARED, Differences, differences
from analysis.methods.differences.survey import Surveyor
from analysis.methods.differences.windows import Grid, default_size
from analysis.stats.outliers import least_windows
from analysis.text.tables import bed_text
from attributes.attribute import Attribute
from attributes.errors import InputError, counted, listed
from attributes.layout import BinCost

QUICK_ROWS, SAMPLE_ROWS, LEAST_SAMPLE_ROWS = 600_000, 200_000, 40_000
"""Up to the first, over all pairs, the checks of r use all the data. Beyond it, samples share the second."""
LEAST_SAMPLE_POINTS = 20_000
"""Many rows may make few bins, and the r of a few hundred bins can be anything."""
BIN_COST = BinCost(kept=45, passing=160)
FEW_OBSERVATIONS = 150_000
GROUP_OBSERVATIONS, GROUP_PAIRS = 1_000_000, 64
MAIN_FACTS = {"r", "n", "bases", "ci_low", "ci_high", "p_shift", "p_floor", "recommended_size"}
MAIN_FACTS |= {"jaccard", "enrichment", "loci", "r_without_loci"}
"""Those of a lone pair that go into the summary."""
TotalsByNames = dict[tuple[str, str], Totals]


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    tracks, controls, regions = inputs.many(params.tracks), inputs.many(params.control), inputs.optional(params.regions)
    if len(tracks) < 2:
        raise InputError("tracks: choose at least two.")
    if len(tracks) > MOST_INPUTS:
        raise InputError(f"tracks: these files hold {len(tracks):,} tracks, and at most {MOST_INPUTS} are allowed.")
    if params.bin_size:
        work.layout.require_room(tracks, params.bin_size, BIN_COST, work.threads)
    by_piece, spearman = params.weighting == "piece", params.method == "spearman"
    observer = Observer(work.layout, params.bin_size, regions, by_piece, spearman, controls)
    if spearman and len(tracks) > 2 and observer.expected(*tracks) <= KEPT_OBSERVATIONS:
        # In one part, each track is sorted once for all its pairs.
        observer.part_observations = KEPT_OBSERVATIONS
    for track in tracks + controls:
        observer.require_fit(track)
    windows = params.wants_windows(len(tracks), sum(observer.expected(*pair) for pair in combinations(tracks, 2)))
    facts, totals, tables = all_pairs(tracks, observer, params, work, windows)
    defined = [pair for pair in facts if not pair["problem"]]
    problems = list(dict.fromkeys(pair["problem"] for pair in facts if pair["problem"]))
    if not defined:
        raise InputError(problems[0])
    if params.checks == "yes" or (params.checks == "auto" and windows):
        tables |= check_tables(defined, totals, tracks, observer, params, work)
    pairs = pl.DataFrame(facts, schema_overrides=PAIR_TYPES, infer_schema_length=None).fill_nan(None)
    pairs = pairs.with_columns(pl.col(pl.Null).cast(pl.Int64)).select(pl.exclude("problem"), "problem")
    names = [track.name for track in tracks]
    headline = wording.headline(defined, len(tracks), params)
    if by_field := groups.groups_of(tracks):
        pairs = groups.with_shared_fields(pairs, names, by_field)
        tables["_fields"] = groups.fields_table(names, by_field).lazy()
        headline = f"{groups.verdict(pairs, names, by_field)} {headline}".strip()
    tables = {"pairs": pairs.lazy(), **tables}
    if len(tracks) > 2:
        tables |= {name: table.lazy() for name, table in structure(names, pairs).items()}
    notes = problems[:10] + coverage_notes(tracks + controls, work)
    if scored := [track.name for track in tracks if track.peaks]:
        notes.append(
            f"r takes each peak of {listed(scored)} at its score. For the r of their places alone, set the read option "
            "column=none."
        )
    if windows:
        notes += window_notes(pairs.drop_nulls("r"), params)
    elif params.windows == "auto":
        notes.append(
            "Regions and differences were not looked for. A pair's page has a button for that; windows=yes looks in "
            "all pairs."
        )
    label = pl.concat_str("a", "b", "direction", separator="|")
    files = {f"{name}.bed": bed_text(tables[name], label) for name in ("regions", "differences") if windows}
    return Result(
        headline=headline,
        methods=wording.methods(params, observer, windows, len(tracks), "enrichment" in pairs.columns),
        summary=summary_of(facts, names, observer, windows),
        tables={**tables},
        files=files,
        notes=notes,
    )


def summary_of(facts: list[PairFacts], names: list[str], observer: Observer, windows: bool) -> Summary:
    summary = Summary(tracks=names, unit=observer.noun, pairs=len(facts), windows=windows)
    if windows:
        summary["regions"] = sum(pair["regions"] or 0 for pair in facts)
        summary["differences"] = sum(pair["differences"] or 0 for pair in facts)
    if len(facts) == 1:
        summary |= cast(Summary, {key: value for key, value in facts[0].items() if key in MAIN_FACTS})
    return summary


def mappers(pairs: int, largest: int, work: Work) -> tuple[Mapper, Mapper]:
    """How to go over the pairs, and over the parts of each. `largest` is the most observations that a pair has.

    Many small pairs take a thread each. A few, or large ones, share the threads among their chromosomes, unless
    their steps are shorter than starting a thread.
    """
    are_many = pairs > work.threads and largest <= KEPT_OBSERVATIONS
    return (work.map, in_turn) if are_many or largest <= FEW_OBSERVATIONS else (in_turn, work.map)


def all_pairs(
    tracks: list[Attribute], observer: Observer, params: Params, work: Work, windows: bool
) -> tuple[list[PairFacts], TotalsByNames, dict[str, pl.LazyFrame]]:
    """Each pair's facts, the totals of large pairs, and the tables of all pairs."""
    pairs = list(combinations(tracks, 2))
    largest = max(observer.expected(*pair) for pair in pairs)
    outer, inner = mappers(len(pairs), largest, work)

    surveyor = Surveyor(Grid(work.layout, default_size(tracks, work.layout)))
    given = given_sites(observer.regions) if observer.regions else None
    rate = params.threshold if params.select == "fdr" else 0.05
    totals: TotalsByNames = {}

    def on_pair(pair: tuple[Attribute, Attribute]) -> tuple[Comparison, Differences]:
        a, b = pair
        found, levels = compare(a, b, observer, params, work, mapper=inner, windows=windows), NOT_COMPARED
        if found.totals and found.totals.n > SAMPLE_ROWS:
            totals[a.name, b.name] = found.totals
        if windows:
            levels = levels if found.facts["problem"] else differences(a, b, given, surveyor, rate, params.seed, inner)
            count = levels.tables["differences"].height if levels.scale else None
            found.facts |= {"differences": count, "difference_scale": levels.scale}
            found.facts["enrichment_ratio"] = levels.enrichment_ratio
        if a.is_set and b.is_set and not found.facts["problem"]:
            found.facts |= overlap.overlap(a, b, observer.regions, work.layout, inner)
        return found, levels

    def on_group(group: list[tuple[Attribute, Attribute]]) -> tuple[list[PairFacts], dict[str, pl.DataFrame]]:
        found, levels = zip(*map(on_pair, group), strict=True)
        of_levels = {name: pl.concat(pair.tables[name] for pair in levels) for name in NOT_COMPARED.tables if windows}
        return [comparison.facts for comparison in found], of_levels | tables_of(list(found))

    work.progress(0, "Preparing the tracks")
    work.map(observer.prepare, [*tracks, *observer.controls])
    size = max(1, min(GROUP_OBSERVATIONS // max(largest, 1), GROUP_PAIRS, len(pairs) // work.threads // 2))
    bundles = [pairs[first : first + size] for first in range(0, len(pairs), size)]
    facts: list[PairFacts] = []
    parts: dict[str, list[pl.LazyFrame]] = {}
    batch = 1 if outer is in_turn else 6 * work.threads
    for first in range(0, len(bundles), batch):
        a, b = bundles[first][0]
        work.progress(first / len(bundles), f"Correlating {a.name} with {b.name}")
        for group_facts, tables in outer(on_group, bundles[first : first + batch]):
            facts += group_facts
            for name, table in tables.items():
                parts.setdefault(name, []).append(work.set_aside(table))
    return facts, totals, {name: pl.concat(frames) for name, frames in parts.items()}


def check_tables(
    pairs: list[PairFacts],
    totals: TotalsByNames,
    tracks: list[Attribute],
    observer: Observer,
    params: Params,
    work: Work,
) -> dict[str, pl.LazyFrame]:
    """The tables of "Is this r real?". Each pair that is checked gains its `verdict`."""
    if params.checks == "auto":
        strongest = sorted(pairs, key=lambda pair: -abs(pair["r"]))[:MOST_CHECKED]
        pairs = [pair for pair in pairs if pair in strongest]
    named = {track.name: track for track in tracks}

    def rows_of(pair: PairFacts) -> int:
        a, b = named[pair["a"]], named[pair["b"]]
        return max(a.track.rows + b.track.rows, pair["n"])

    is_quick = params.checks == "yes" or sum(map(rows_of, pairs)) <= QUICK_ROWS
    outer, inner = mappers(len(pairs), max(map(rows_of, pairs)), work)

    def check(pair: PairFacts) -> Comparison:
        share = 1 if is_quick else max(SAMPLE_ROWS / len(pairs), LEAST_SAMPLE_ROWS) / rows_of(pair)
        a, b, share = pair["a"], pair["b"], max(share, LEAST_SAMPLE_POINTS / pair["n"])
        found = checked(named[a], named[b], observer, pair, totals.get((a, b)), share, inner)
        pair["verdict"] = found.facts["verdict"]
        return found

    work.progress(0.95, "Checking r under other choices")
    return {name: table.lazy() for name, table in tables_of(outer(check, pairs), CHECK_OUTPUTS).items()}


def window_notes(pairs: pl.DataFrame, params: Params) -> list[str]:
    notes = []
    if without := pairs["recommended_size"].null_count():
        notes.append(f"For {counted(without, 'pair')}, no window has 10 data points with variation in both tracks.")
    if params.select == "fdr" and (untested := int((pairs["tested"] == 0).sum()) - without):
        notes.append(
            f"For {counted(untested, 'pair')}, no size has the {least_windows(params.overlap):,} windows that it takes "
            "to calibrate the test, so no region is called. A pair's page lists its most extreme windows, as a "
            "description."
        )
    if pairs["differences"].sum():
        notes.append(
            "Differences are candidates: without replicates, nothing shows that they would recur. With replicates, "
            "use compare."
        )
    if shifted := pairs.drop_nulls("enrichment_ratio").select("a", "b", "enrichment_ratio").rows():
        more = f" The same goes for {counted(len(shifted) - 1, 'other pair')}." if shifted[1:] else ""
        notes.append(scaled_away(*shifted[0]) + more)
    return notes
