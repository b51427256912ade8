"""The headline, the notes and the methods paragraph."""

import polars as pl

from analysis.kinds.integrate import Params
from analysis.kinds.integrate.direction import between_names, fading
from analysis.kinds.integrate.outputs import Summary
from analysis.stats.units import Agreement
from analysis.text import words
from attributes.errors import counted, listed
from attributes.track import Ints

COMMON_SHARE = 0.001
"""A state that is rarer than this is too uncertain for the headline."""


def headline(summary: Summary, states: pl.DataFrame) -> str:
    where = f"{counted(summary['compared_units'], 'bin')} of {words.bases(summary['bin_size'])}"
    common = states.drop_nans("consistency").filter(pl.col("share") >= COMMON_SHARE).sort("consistency", "state")
    if states["main_partner"].is_null().all():
        return f"The {summary['samples']} samples never differ in state, in {where}."
    same = summary["unanimous_units"]
    share = same / summary["compared_units"]
    agree = (
        f"Across {summary['samples']} samples, the state never changes in {same:,} of {where} ({words.percent(share)})."
    )
    if common.height < 2:
        return agree
    most, least = common.row(-1, named=True), common.row(0, named=True)
    return (
        f"{agree} {most['state']} is the most consistent state (a second sample shares it {most['consistency']:.0%} "
        f"of the time) and {least['state']} the least ({least['consistency']:.0%})."
    )


def notes(params: Params, names: list[str], spread: Ints, agreement: Agreement) -> list[str]:
    found = []
    if none := int(spread[:, 0].sum()):
        found.append(
            f"In {counted(none, 'bin')}, no state is seen in {params.min_count} samples. Their variability is 0, "
            "which does not mean that they are stable."
        )
    if tied := int(spread[-1].sum()):
        found.append(f"In {counted(tied, 'bin')}, no one state is the commonest. The consensus marks them as ties.")
    covered = agreement.shared.diagonal()
    if empty := [name for name, units in zip(names, covered, strict=True) if not units]:
        found.append(f"No state in the part of the genome that was used: {listed(empty)}.")
    identical = (agreement.same == covered) & (covered == covered[:, None]) & (covered > 0)
    if twins := [name for name, row in zip(names, identical, strict=True) if row.sum() > 1]:
        found.append(f"Identical to another sample, and counted all the same: {listed(twins)}.")
    return found


def commonest_switch(switches: pl.DataFrame, summary: Summary) -> str:
    """The switch between differently named states that covers the most units, and any doubt about the direction."""
    moved = switches.filter(pl.col("from") != pl.col("to"), pl.col("units") > 0)
    if not moved.height:
        return ""
    first, second = summary["sides"]
    if not (renamed := between_names(switches)).height:
        return f" From {first} to {second}, bins switch only between states of one name."
    row = renamed.sort("units", descending=True, maintain_order=True).row(0, named=True)
    back = switches.filter(pl.col("from") == row["to"], to=row["from"])["units"].item()
    which = " between states of different names" if moved["units"].max() != row["units"] else ""
    per_pair = " between two samples" if summary["samples"] > 2 else ""
    return (
        f" From {first} to {second}, the commonest switch{which} is {row['from']} to {row['to']} "
        f"({row['units']:,} bins{per_pair}, against {back:,} the other way).{fewer_calls(switches, summary)}"
    )


def fewer_calls(switches: pl.DataFrame, summary: Summary) -> str:
    if not (found := fading(switches, summary["commonest_state"])):
        return ""
    return (
        f" Take care: most states give way to {found.unmarked} in {summary['sides'][found.side]} ({found.lost:,} bins, "
        f"against {found.gained:,} the other way). Fewer reads or a weaker IP there would look the same."
    )


def methods(params: Params, summary: Summary) -> str:
    tie = "the lowest-numbered on a tie" if params.ties == "lowest" else "with ties marked as such"
    between = bool(params.groups) * (
        " Switches were averaged over all pairs of one sample from each group, and their regions are where more than "
        "half of each group has the state."
    )
    return (
        f"{summary['samples']} segmentations with {counted(len(summary['states']), 'state')} were cut into bins of "
        f"{words.bases(params.bin_size)}, following Park (Genomics & Informatics, 2018). In each bin a sample took "
        "the state that covers most of it; samples without a state there were not counted. A bin's variability is "
        f"the number of states seen in at least {counted(params.min_count, 'sample')}, and its dominant state is the "
        f"commonest, {tie}. With p a state's share of the samples in the bin and q its share "
        "of all calls, entropy is the sum of -p log2(p) and the epilogos score the sum of p log2(p / q). Two samples' "
        "agreement is the share of their common bins in which they have the same state; foreground agreement leaves "
        f"out bins in which both are in the commonest state, {summary['commonest_state']}. Variable regions "
        "are runs of bins in which at least half of the pairs of samples differ, ranked by log2(1 + bins) times the "
        f"mean unlikeness of their states: -log2 of how often two states border on each other.{between}"
    )
