"""The headline, the notes and the methods paragraph. A share link shows them, so they hold no value and no place."""

import re

from analysis.kinds.profile import Params
from analysis.kinds.profile.clusters import COLUMNS, STARTS
from analysis.kinds.profile.findings import FALSE_DIFFERENCES, Finding
from analysis.kinds.profile.measure import Measured
from analysis.kinds.profile.outputs import Summary
from analysis.kinds.profile.panels import EVEN, RATIO, Panel
from analysis.methods.sample_fields import MATERIAL, mark_of
from analysis.methods.sample_groups import REPLICATE
from analysis.stats.uncertainty import RESAMPLES
from analysis.text import words
from attributes.errors import counted, listed, shown

ANCHORS = {"start": "start", "end": "end", "center": "centre", "summit": "summit"}
IN_HEADLINE = 3
GROUPS_IN_HEADLINE = 4
"""Of a column, which may make quarters."""
KINDS_IN_HEADLINE = 4
"""Of replicated tracks, such as two marks in two conditions."""


def leading(measured: list[Measured]) -> list[Measured]:
    """The tracks to describe. One replicate stands for the rest, so that one condition does not crowd out another."""
    kinds: dict[tuple[str, ...], Measured] = {}
    for one in measured:
        kinds.setdefault(kind_of(one.panel), one)
    if len(measured) <= IN_HEADLINE or len(kinds) == 1:
        return measured[:IN_HEADLINE]
    return list(kinds.values())[:KINDS_IN_HEADLINE]


def kind_of(panel: Panel) -> tuple[str, ...]:
    """What replicates have in common: their fields if these tell more than the mark, or else most of their name."""
    track = panel.replicates[0].signal.track
    stated = [track.fields.get(field, "") for field in MATERIAL]
    if any(stated):
        return (mark_of(track), *stated)
    return mark_of(track), re.sub(rf"{REPLICATE}(?![a-z0-9])", "", panel.name, flags=re.I)


def headline(params: Params, summary: Summary, measured: list[Measured], groups: list[str], sets: list[str]) -> str:
    """A sentence for each of the first groups, since opposite ones would cancel."""
    first, is_split = leading(measured), bool(params.split_by)
    having = " with data" if summary["counts"]["without_data"] else ""
    sentences, most = [], GROUPS_IN_HEADLINE if is_split else IN_HEADLINE
    if is_split and len(groups) > 1:
        whose = f"The {len(groups)} groups of {named(sets, 3)}, split by the column {shown(params.split_by or '')},"
        sentences.append(f"{whose} {differences(first)}.")
    for number, group in enumerate(groups[:most], 1):
        parts = [one.parts[group] for one in first]
        clauses = "; ".join(clause(one.panel, part.finding, summary) for one, part in zip(first, parts, strict=True))
        if is_split and len(groups) > 1:  # Its name is a value of the column.
            sentences.append(f"In group {number}: {clauses}.")
        else:
            sites = counted(max(part.sites for part in parts), "site")
            sentences.append(f"Around {sites}{having} of {named([group] if len(groups) > 1 else sets, 3)}: {clauses}.")
    if len(groups) > most:
        sentences.append(f"The table has {counted(len(groups) - most, 'more group' if is_split else 'more set')}.")
    if len(measured) > len(first):
        sentences.append(f"The table has {counted(len(measured) - len(first), 'more track')}.")
    if summary["made_by_few"]:
        sentences.append(f"Take care: a few sites make a curve of {listed(summary['made_by_few'], 3)}.")
    return " ".join(sentences)


def differences(measured: list[Measured]) -> str:
    """What the groups do, as in "differ in X, but not clearly in Y"."""
    differing, alike, untested = [], [], []
    for one in measured:
        if pair := one.difference.pair:
            differing.append(f"{one.panel.name} (most clearly where group {pair[0] + 1} is above group {pair[1] + 1})")
        elif one.difference.is_tested:
            alike.append(one.panel.name)
        else:
            untested.append(one.panel.name)
    phrases = {
        "differ in": differing,
        "not clearly in" if differing else "do not clearly differ in": alike,
        "have too few sites to be compared in": untested,
    }
    return ", but ".join(f"{phrase} {listed(names)}" for phrase, names in phrases.items() if names)


def named(sets: list[str], most: int) -> str:
    """A name of several words, such as compare's "Higher in KO", would otherwise read as part of the sentence."""
    names = listed([f"“{name}”" if " " in name else name for name in sets], most)
    return f"the set {names}" if len(sets) == 1 and " " in names else names


def clause(panel: Panel, finding: Finding, summary: Summary) -> str:
    where = "" if finding.position is None else place(finding.position, summary)
    said = {
        "peak": f"peaks {where}",
        "dip": f"dips {where}",
        "slope": f"changes level, and is highest {where}",
        "higher": "is high throughout",
        "lower": "is low throughout",
        "flat": "shows no clear peak or dip",
        "unclear": "has data at too few places to tell",
    }[finding.pattern]
    if where and finding.pattern in ("higher", "lower"):
        said += f", and least so {where}"
    size = "" if finding.pattern in ("flat", "unclear") else compared(panel, finding)
    if size:
        said += f" ({size})"
    if finding.may_hide_peak:
        level = "" if finding.pattern == "unclear" else f"{said.replace('throughout', 'overall')}, but "
        said = f"{level}has too few sites to tell whether it peaks or dips"
    return f"{panel.name} {said}"


def compared(panel: Panel, finding: Finding) -> str:
    base, other = (
        (finding.ends, "the flanks' ends") if finding.background is None else (finding.background, "control sites")
    )
    if finding.value is None or base is None:
        return ""
    if panel.family == "signed":  # A difference would be in the track's own units.
        return f"{finding.value - base:+.1f} in log2 against {other}" if panel.unit == RATIO else ""
    if panel.family == "methylation":
        points = (finding.value - base) * (1 if panel.unit.startswith("%") else 100)
        return f"{abs(points):.{0 if abs(points) >= 10 else 1}f} points {'above' if points > 0 else 'below'} {other}"
    if finding.has_faint_base:
        return f"the level at {other} is too low or too unsure for a ratio"
    return f"{words.number(float(f'{finding.value / base:.3g}'))} times the level at {other}" if base > 0 else ""


def place(position: int, summary: Summary) -> str:
    """Where a bin is, such as "150–200 bp downstream of the start". One of the two is its position in the tables."""
    size, body = summary["bin_size"], summary["scaled_length"]
    if 0 <= position < body:
        return f"{(position + size / 2) / body:.0%} of the way along them"
    anchor = ANCHORS.get(summary["anchor"], "start" if position < 0 else "end")
    distance = -position - size if position < 0 else position - body
    if not distance:
        return f"at the {anchor}"
    is_stranded = summary["counts"]["without_strand"] < summary["sites"]
    sides = ("upstream", "downstream") if is_stranded else ("left", "right")
    return f"{distance:,}–{distance + size:,} bp {sides[position >= 0]} of the {anchor}"


def notes(params: Params, summary: Summary, measured: list[Measured]) -> list[str]:
    counts, sites = summary["counts"], summary["sites"]
    rules = {
        "Without a strand, and so drawn as on +": counts["without_strand"],
        "Reaching past a chromosome's end, where the bins are missing": counts["off_the_end"],
        "With fewer bases than the scaled length has bins, so that a base fills several": counts["shorter_than_bins"],
        "Without data in any track, and so in the matrix but not in the heatmap": counts["without_data"],
        "With data only in tracks that were not clustered by, and so in no cluster": counts["without_cluster"],
    }
    found = [f"{rule}: {count:,} of {counted(sites, 'site')}." for rule, count in rules.items() if count]
    if unknown := counts["unknown_chromosome"]:
        found.append(
            f"Left out on chromosomes that are unknown, not in use or in no track: {counted(unknown, 'site')}."
        )
    if params.control_sites and not summary["control_sites"]:
        found.append("There are no control sites: no unmasked, sequenced stretch is as long as the regions.")
    if empty := [one.panel.name for one in measured if not one.whole.sites]:
        found.append(f"There is no data around any site in {listed(empty)}.")
    if params.versus_control != "no" and (
        bare := [one.panel.name for one in measured if not one.panel.replicates[0].controls]
    ):
        found.append(f"Drawn without a control: {listed(bare)}.")
    if summary["made_by_few"]:
        found.append(
            f"A few sites make a curve of {listed(summary['made_by_few'])}. A table names them. If they are "
            "artefacts, leave them out with exclude."
        )
    return found


def methods(params: Params, summary: Summary, panels: list[Panel], sets: list[str]) -> str:
    upstream, downstream = (words.bases(summary[side]) for side in ("upstream", "downstream"))
    if summary["anchor"] == "scale":
        window = (
            f"from {upstream} upstream to {downstream} downstream of each region, which was itself cut into "
            f"{counted(summary['scaled_length'] // summary['bin_size'], 'bin')} of equal length"
        )
    else:
        window = f"from {upstream} upstream to {downstream} downstream of each site's {ANCHORS[summary['anchor']]}"
    sentences = [
        f"For {counted(summary['sites'], 'site')} of {named(sets, 20)}, the base-weighted mean of "
        f"{listed([panel.name for panel in panels], 20)} was taken in bins of {words.bases(summary['bin_size'])}, "
        f"{window}. Sites on the minus strand were reversed, and bins without data were left missing."
    ]
    if evened := [panel.name for panel in panels if panel.unit.startswith(EVEN) and panel.lifted_by != "factors"]:
        sentences.append(f"Coverage was divided by its mean over the genome in {listed(evened, 20)}.")
    if given := [panel.name for panel in panels if panel.lifted_by == "factors"]:
        sentences.append(
            f"In {listed(given, 20)}, coverage was multiplied by given factors, and divided by the geometric mean of "
            "the scaled tracks' means over the genome."
        )
    if spiked := [panel.name for panel in panels if panel.lifted_by == "spike-in"]:
        sentences.append(
            f"In {listed(spiked, 20)}, the track was also multiplied by its fragments per spike-in read, relative "
            "to the geometric mean of that for its mark."
        )
    sentences += control_sentences(panels, params)
    if params.average_by:
        sentences.append(f"Tracks of the same mark and {listed(params.average_by, 10)} were averaged bin by bin.")
    sentences.append(
        "Curves are means over the sites with data. Their 95% bands are percentile intervals from "
        f"{RESAMPLES:,} resamples of blocks of neighbouring sites, widened where blocks are few."
    )
    if params.split_by and summary["groups"] > 1:
        sentences.append(
            "Groups were compared in pairs by their means near the anchors and in each tenth of the window, with "
            f"errors from the same resampling, at a Bonferroni-corrected level of {FALSE_DIFFERENCES:.0%} per track."
        )
    if summary["control_sites"]:
        sentences.append(
            f"The background is the same curve at {counted(summary['control_sites'], 'random control site')}, each "
            f"with the chromosome{', length' * (summary['anchor'] == 'scale')} and strand of a site, and placed "
            "without regard to the sites."
        )
    if summary["clusters"]:
        sentences.append(
            f"Sites were split into {counted(summary['clusters'], 'cluster')} by k-means (the best of {STARTS} starts) "
            f"on {listed(params.cluster_by or ['all tracks'], 20)}, each in up to {COLUMNS} bins and scaled to unit "
            "variance, signals after an inverse hyperbolic sine."
        )
    return " ".join(sentences)


def control_sentences(panels: list[Panel], params: Params) -> list[str]:
    by_way: dict[str, list[str]] = {}
    for panel in (panel for panel in panels if panel.replicates[0].controls):
        way = "subtracted"
        if params.versus_control == "divide":
            added = "1" if panel.lifted_by else "the track's mean coverage"
            way = f"divided out, as a log2 ratio with {added} added to both sides"
        if panel.control_level:
            way = f"scaled to {panel.control_level} and {way}"
        by_way.setdefault(way, []).append(panel.name)
    return [f"In {listed(names, 20)}, the control was {way}." for way, names in by_way.items()]
