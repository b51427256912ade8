"""The first page: the samples, the calls, and whether they hold. Every call leads to its locus."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from analysis.engine.outputs import Column
from analysis.engine.stored import Stored
from analysis.kinds.compare import plots
from analysis.kinds.compare.outputs import TRACKS, UNCHANGED, Summary, is_of_amounts
from analysis.kinds.compare.sample_checks import why_unchecked
from analysis.kinds.compare.wording import SITE_WORDS
from analysis.pages.sections import Facts, Focus, FollowUp, Page, Section, Selection, Table, Text
from attributes.intervals import touching

LEAST_TO_CHARACTERISE, LEAST_BACKGROUND = 20, 100


def page(result: Stored[Summary], selection: Selection) -> Page:
    summary = result.summary
    facts = {f"Higher in {group}": count for group, count in zip(summary["groups"], summary["higher"], strict=True)}
    facts[f"{SITE_WORDS[summary['sites']].capitalize()}s tested"] = summary["tested"]
    replicates = {"Replicates": " against ".join(map(str, summary["replicates"]))}
    # The calls come first, unless the samples put them in doubt.
    first, second = (samples, calls) if summary["warnings"] else (calls, samples)
    sections = [Facts("", facts | replicates), *first(result), *second(result), *checks(result), *next_steps(result)]
    return Page("Comparison", sections)


def blank_columns(rows: pl.LazyFrame) -> list[str]:
    counts = rows.select(pl.all().count()).collect().row(0, named=True)
    return [name for name, count in counts.items() if not count]


def by_name(result: Stored[Summary], table: str) -> list[Column]:
    """The table's columns for the first and the second group, headed by the groups' names."""
    headed, mean = [], "adjusted mean" if result.parameters["covariates"] else "mean"
    for side, group in zip(("first", "second"), result.summary["groups"], strict=True):
        labels = {f"mean_{side}": f"{mean} in {group}", f"higher_in_{side}": f"higher in {group}"}
        for name, label in (labels | {f"{side}_still_called": f"{group}'s still called"}).items():
            if column := result.kind.output(table).column(name):
                headed.append(replace(column, label=label))
    return headed


def unchecked_by_size(summary: Summary) -> str | None:
    """For a result that does not say which checks it made. Of counts, only the stronger half of the sites serves."""
    sites = (summary["tested"] + 1) // 2 if is_of_amounts(summary) else summary["tested"]
    return why_unchecked(sites, sum(summary["samples"]))


def soundness(result: Stored[Summary]) -> str:
    """What can be said of samples without a warning. It vouches for no check that could not be made."""
    if result.summary["candidates"]:
        return "With one replicate in each group, there is nothing to check the samples against."
    if unchecked := result.summary.get("unchecked", unchecked_by_size(result.summary)):
        return unchecked
    if not result.allows("samples"):
        return "No sample is an outlier or looks swapped."
    if "depth" in blank_columns(result.table("samples")):
        return "No sample is an outlier or looks swapped. These files do not say how deep they are."
    return "No sample is an outlier, looks swapped or is much shallower than the others."


def samples(result: Stored[Summary]) -> Iterator[Section]:
    warnings = result.summary["warnings"]
    yield Text("Are the samples sound?", " ".join(warnings) or soundness(result), warning=bool(warnings))
    if not result.allows("samples"):
        return
    yield from plots.sample_figures(result)
    rows = result.table("samples")
    hidden = ["pc1", "pc2", *blank_columns(rows), *([] if result.summary["normalisation"] else ["factor"])]
    yield Table("Samples", rows, hidden=hidden, of="samples")


def calls(result: Stored[Summary]) -> Iterator[Section]:
    summary = result.summary
    if not result.allows("regions"):
        return
    if summary["tested"]:
        yield from plots.site_figures(result)
    if summary["regions"]:
        yield plots.top_regions(result)
        yield plots.chromosomes(result)
    first, second = summary["groups"]
    rows = result.table("regions")
    hidden = ["sites", *blank_columns(rows), *([] if summary["domains"] else ["kind"])]
    help_line = f"Strongest first. The effect is {plots.effect_label(summary)}."
    empty = f"No region is called between {first} and {second}."
    yield Table(
        "Regions", rows, hidden=hidden, of="regions", columns=by_name(result, "regions"), help=help_line, empty=empty
    )
    if not summary["regions"] and summary["tested"]:
        tested = result.table("tested")
        tenth = tested.select(pl.col("p").bottom_k(10).max()).collect().item()
        closest = tested.filter(pl.col("p") <= tenth).sort("p", maintain_order=True).head(10).collect()
        help_line = "A description only: some sites always come closest, even if nothing differs."
        yield Table("Closest to a call", closest, of="tested", help=help_line)


def checks(result: Stored[Summary]) -> Iterator[Section]:
    yield Text("Is this difference real?", result.summary["verdict"], warning=result.summary["in_doubt"])
    if not result.allows("checks"):
        return
    rows = result.table("checks")
    if "change" not in (blank := blank_columns(rows)):
        help_line = "Fewer replicates always call fewer regions, so there the effect tells more than the count."
        yield Table(
            "The calls under other choices",
            rows,
            hidden=blank,
            of="checks",
            columns=by_name(result, "checks"),
            folded=not result.summary["in_doubt"],
            help=help_line,
        )


def next_steps(result: Stored[Summary]) -> Iterator[Section]:
    if not result.allows("regions"):
        return
    summary = result.summary
    rows = result.table("samples").collect()
    sides = list(zip(TRACKS, summary["groups"], summary["higher"], strict=True))
    found = {file: group for file, group, count in sides if count}
    for file, group in found.items():
        yield FollowUp("", f"Save those higher in {group} to the library", {}, saves=file, half=True)
    unchanged = result.track(UNCHANGED).track.rows if UNCHANGED in result.report["tracks"] else 0
    for file, group, count in sides:
        background = UNCHANGED if unchanged >= max(count, LEAST_BACKGROUND) else None
        changes = {"regions": file, "background": background, "controls": None}
        if count >= LEAST_TO_CHARACTERISE:
            yield FollowUp("", f"What is special about those higher in {group}?", changes, "characterize", half=True)
    if found and summary["assay"] != "table":
        # On another scale than the comparison's, the figure could contradict it.
        factors = [f"{name}={factor:.6g}" for name, factor in rows.select("sample", "factor").iter_rows()]
        profile: dict[str, Any] = {"regions": list(found), "tracks": rows["sample"].to_list(), "bin_size": None}
        profile["factors"] = factors if summary["normalisation"] else None
        yield FollowUp("", "Draw the signal around these regions", profile, "profile")
    elif found:
        yield Text("", "A count table has no signal to draw. For that, profile reads or coverage at these regions.")


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    rows = result.table("samples").collect()
    names = rows["sample"].to_list()
    controls = [name for name in result.parameters["controls"] or () if name not in names]

    def levels(chrom: str, start: int, end: int) -> list[Section]:
        here = result.table("levels").filter(touching(chrom, start, end))
        strongest = here.head(len(names)).collect()
        return [plots.levels_in(result, strongest)] if strongest.height else []

    regions = result.table("regions").select("chrom", "start", "end", reason="Higher in " + pl.col("higher"))
    return Focus(
        names + controls,
        tracks=[],
        regions=regions,
        sections=levels,
        groups=dict(rows.select("sample", "group").iter_rows()),
        factors={} if result.summary["assay"] == "methylation" else dict(rows.select("sample", "factor").iter_rows()),
    )
