"""One feature: its effect, its distributions, its profile around the regions, and the loci."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.characterize.outputs import ABOUT, COVERAGE, EXPLAINED, LESS, MORE, OVERLAPS, Summary
from analysis.kinds.characterize.phrases import amounts, findings, percent
from analysis.pages.sections import Facts, Figure, FollowUp, Page, Section, Selection, Table, Text, chosen, link
from analysis.plots.bars import Bars, bars, histogram
from analysis.plots.curves import Curve, curves
from analysis.plots.figures import FAINT, HIGH, INK, LOW, PALETTE, axis, guide, shortened
from analysis.text import words

COLOURS = {"regions": PALETTE[0], "controls": PALETTE[4], "unmatched": FAINT}
EFFECT_AXIS = {True: "log2 enrichment", False: "Difference (SD)"}
"""By whether the effects are ratios."""


def features_of(result: Stored[Summary]) -> pl.DataFrame:
    """With the `number` that a URL names each by."""
    rows = result.table("features").collect()
    if not result.reveal:
        # The means are hidden, but an overlap's shares are not. The controls' is weighted, so their counts do not
        # give it; the AUC does, being a half plus half the difference of the shares.
        share = pl.col("regions_overlapping") / pl.col("regions")
        rows = rows.with_columns(in_regions=share, in_controls=(share - (2 * pl.col("auc") - 1)).round(12).abs())
    kind = pl.col("type")
    return rows.with_columns(
        number=pl.int_range(pl.len()), is_overlap=kind.is_in(OVERLAPS), is_ratio=kind.is_in([*OVERLAPS, COVERAGE])
    )


def forest(title: str, rows: pl.DataFrame, unit: str) -> Figure:
    hover = [
        f"{row['feature']}: {row['verdict']}\n{amounts(row)}\neffect {interval(row)}"
        for row in rows.iter_rows(named=True)
    ]
    colours = [{MORE: HIGH, LESS: LOW}.get(verdict, INK) for verdict in rows["verdict"]]
    groups = [Bars(rows["effect"], "effect", colours, None, hover, (rows["low"], rows["high"]), "circle")]
    help_line = "Red is more in the regions, blue less, and black no clear difference. Lines are 95% intervals."
    if (rows["effect_unmatched"] != rows["effect"]).any():
        before = [f"{name} before matching: {value:.2f}" for name, value in rows["feature", "effect_unmatched"].rows()]
        groups.insert(0, Bars(rows["effect_unmatched"], "before matching", FAINT, hover=before, marker="circle-open"))
        help_line += " The way from an open circle to its dot is what matching explained."
    return bars(
        title,
        rows["feature"].to_list(),
        groups,
        axis(unit),
        link="?feature={0}",
        keys=rows["number"].to_list(),
        guides=[guide(x=0)],
        help=f"{help_line} Click a feature to open it.",
    )


def interval(row: dict[str, Any]) -> str:
    return "{effect:z.2f} ({low:z.2f} to {high:z.2f})".format(**row)


def page(result: Stored[Summary], selection: Selection) -> Page:
    features = features_of(result)
    row = features.row(chosen(selection, "feature", range(features.height)), named=True)
    if row["problem"]:
        return Page(row["feature"], [Text("", f"It was not tested: {row['problem']}.", warning=True)])
    items = {
        f"{EFFECT_AXIS[row['is_ratio']]}, with 95% interval": interval(row),
        "Before matching": f"{row['effect_unmatched']:z.2f}",
        "False discovery rate": f"{row['q']:.2g}",
        "AUC": f"{row['auc']:.2f}",
        "Regions with data": row["regions"],
    }
    if result.reveal and not row["is_overlap"]:
        items |= {"Mean in the regions": row["in_regions"], "In the controls": row["in_controls"]}
    sections: list[Section] = [Facts("", items)]
    is_stored = row["feature"] in result.summary["shown"] and result.allows("profiles")
    if row["is_overlap"]:
        sections.append(shares(row, half=is_stored))
    elif is_stored:
        sections.append(distribution(result, row))
    if is_stored:
        sections.append(profile(result, row))
    sections += alike(features, row)
    if result.allows("regions"):
        sections += loci(result, row)
    return Page(row["feature"], sections, lead=lead(row))


def lead(row: dict[str, Any]) -> str:
    if row["verdict"] in (MORE, LESS):
        return f"Compared with their controls, the regions {findings([row])}."
    sentence = f"The regions do not clearly differ from their controls in this ({amounts(row)})."
    if row["verdict"] == EXPLAINED:
        sentence += " They do differ from places that are not matched, so what was matched explains that."
    return sentence


def shares(row: dict[str, Any], *, half: bool) -> Figure:
    groups = ["regions", "controls"]
    values = [row[f"in_{group}"] for group in groups]
    hover = [f"{row[f'{group}_overlapping']:,} of {row[group]:,} {group}" for group in groups]
    drawn = Bars(values, "", [COLOURS[group] for group in groups], list(map(percent, values)), hover)
    share_axis = axis(f"Share that overlaps {shortened(row['feature'])}", tickformat="~%", rangemode="tozero")
    return bars("How many overlap it", groups, [drawn], share_axis, height=340, help=f"{'; '.join(hover)}.", half=half)


def distribution(result: Stored[Summary], row: dict[str, Any]) -> Figure:
    rows = result.table("distributions").filter(feature=row["feature"]).collect()
    edges = np.append(rows["low"], rows["high"][-1])
    hover = [f"{low:.3g} to {high:.3g}" for low, high in rows["low", "high"].rows()]
    groups = [Bars(rows[group], group, COLOURS[group], hover=hover) for group in ("controls", "regions")]
    name = shortened(row["feature"])
    x_axis = axis(f"Share of bases in {name}", tickformat="~%") if row["is_ratio"] else axis(f"Mean of {name}")
    help_line = "The feature's value in each region and each control."
    if not np.allclose(np.diff(edges), edges[1] - edges[0], rtol=1e-3, atol=0):
        ticks = np.arange(0, len(edges), 6)
        x_axis |= {"tickvals": ticks, "ticktext": [words.number(float(f"{edge:.2g}")) for edge in edges[ticks]]}
        edges, help_line = np.arange(len(edges), dtype=float), f"{help_line} High values are drawn closer together."
    y_axis = axis("Share of the places", tickformat="~%")
    return histogram("Its distribution", edges, groups, x_axis, y_axis, height=340, help=help_line, half=True)


def profile(result: Stored[Summary], row: dict[str, Any]) -> Figure:
    parts = result.table("profiles").filter(feature=row["feature"]).collect().partition_by("group", as_dict=True)
    drawn = [
        Curve(part["position"], part["mean"], group, COLOURS[group], band=(part["low"], part["high"]))
        for (group,), part in parts.items()
    ]
    name = shortened(row["feature"])
    y_axis = axis(f"Share of bases in {name}", tickformat="~%") if row["is_ratio"] else axis(f"Mean of {name}")
    help_line = "The mean with its 95% band. A peak at 0 means that it is at the regions, and not just near them."
    return curves("Around the regions", drawn, "Bases from the middle", y_axis, help=help_line, half=True)


def alike(features: pl.DataFrame, row: dict[str, Any]) -> Iterator[Table]:
    if row["group"] is not None and (group := features.filter(group=row["group"])).height > 1:
        yield Table(
            "Features that go with it",
            group.select("feature", "verdict", "effect", "q", "adds", "p_given_others", "number"),
            link=lambda other: link(feature=other["number"]),
            hidden=["number"],
            of="features",
            help="These tell much the same about the regions.",
        )


def loci(result: Stored[Summary], row: dict[str, Any]) -> Iterator[Section]:
    rows, shown = result.table("regions"), result.summary["shown"]
    values = [name for name in rows.collect_schema() if name not in ABOUT]
    listed = [name for name in rows.collect_schema() if name in ABOUT]
    help_line = "Open one to see this track there."
    if row["feature"] in shown:
        column = pl.nth(rows.collect_schema().names().index(values[shown.index(row["feature"])]))
        rows = rows.sort(column, descending=row["effect"] > 0, nulls_last=True, maintain_order=True)
        rows = rows.select(*listed, column)
        help_line = f"Those with the {'most' if row['effect'] > 0 else 'least'} of it come first. {help_line}"
    else:
        rows = rows.select(listed)
        yield FollowUp(
            "Its distribution and profile",
            "Characterize with this track alone",
            {"features": [row["track"]]},
            help="This result holds those of the features in its forest plot.",
        )
    yield Table("The regions", rows, of="regions", help=help_line)
    # A state's name is its track's with more.
    if row["type"] not in ("state", "DNA") and (row["type"] != COVERAGE or row["feature"] == row["track"]):
        changes = {"tracks": [row["track"]], "regions": [result.parameters["regions"]]}
        yield FollowUp("See every region", "Draw the heatmap", changes, "profile", help="A row for each region.")
