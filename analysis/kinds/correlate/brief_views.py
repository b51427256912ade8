"""A brief page of every pair, for the offline report. Each table is read once for all of them."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import cast

import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.correlate.check_views import verdict_section
from analysis.kinds.correlate.outputs import Summary
from analysis.methods.correlation.facts import PairFacts
from analysis.pages.pair import NO_CELLS, PairView
from analysis.pages.paper import Drawn
from analysis.pages.sections import Table, link

MOST_PAIRS = 435
"""All pairs of 30 tracks. Of more, those that the table lists first."""
ROWS = 5


@dataclass
class BriefView(PairView):
    loaded: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """This pair's rows, by table."""

    def rows(self, name: str, chrom: str | None) -> pl.DataFrame:
        return self.loaded[name]


def brief_pages(result: Stored[Summary], drawn: Container[str]) -> Drawn:
    """Of the pairs whose addresses are not among those `drawn` already."""
    numbers = {name: str(number) for number, name in enumerate(result.summary["tracks"])}
    if len(numbers) == 2:
        return []
    pairs = result.table("pairs").sort("r", descending=True, nulls_last=True, maintain_order=True).head(MOST_PAIRS)
    listed = [name for name in ("regions", "differences") if name in result.report["tables"] and result.allows(name)]
    tables = {name: result.table(name).filter(pl.int_range(pl.len()).over("a", "b") < ROWS) for name in listed}
    if "distributions" in result.report["tables"]:
        tables["distributions"] = result.table("distributions")
    frames = {name: table.collect() for name, table in tables.items()}
    parts = {name: frame.partition_by("a", "b", as_dict=True) for name, frame in frames.items()}
    none = {name: frame.clear() for name, frame in frames.items()}
    pages: Drawn = []
    for facts in pairs.collect().iter_rows(named=True):
        a, b = facts["a"], facts["b"]
        if link(address := {"a": numbers[a], "b": numbers[b]}) in drawn:
            continue
        view = BriefView(result, a, b, address, loaded={name: parts[name].get((a, b), none[name]) for name in parts})
        view.facts, view.cells = cast(PairFacts, facts), view.loaded.get("distributions", NO_CELLS)
        view.more = [verdict_section(view)] if facts.get("verdict") else []
        page = view.brief_page()
        for at, section in enumerate(page.sections):
            if isinstance(section, Table) and (count := facts[str(section.of)] or 0) > ROWS:
                more = f"These are the first {ROWS} of {count:,}; {section.of}.tsv has them all."
                page.sections[at] = replace(section, help=f"{section.help} {more}")
        pages.append((address, page))
    return pages
