"""Run the product in this process, and walk through a result's pages."""

import html
import json
import re
import tempfile
from collections import Counter, deque
from pathlib import Path
from urllib.parse import parse_qsl, quote

import polars as pl

from analysis.engine import runner
from analysis.engine.kind import all_kinds
from analysis.engine.params import references
from analysis.engine.sources import Paths
from analysis.pages.render import page_html, page_of
from attributes.attribute import Attribute
from attributes.options import split_reference
from attributes.validation import changed, validated


class InMemory(Paths):
    """Takes attributes that a test has built, besides paths."""

    def __init__(self):
        super().__init__()
        self.given = {}

    def name(self, value):
        if isinstance(value, list):
            return [self.name(item) for item in value]
        if isinstance(value, Attribute):
            self.given[f"memory:{id(value)}"] = value
            return f"memory:{id(value)}"
        return str(value) if isinstance(value, Path) else value

    def attributes(self, reference, genome):
        return [self.given[reference]] if reference in self.given else super().attributes(reference, genome)


def analyse(folder, kind, **values):
    """The stored result of an analysis. Inputs may be paths or attributes."""
    source = InMemory()
    params = validated(all_kinds()[kind].params, {name: source.name(value) for name, value in values.items()})
    return runner.run(all_kinds()[kind], params, source, Path(tempfile.mkdtemp(dir=folder)), lambda *_: None)


def write_rows(path, rows):
    if isinstance(rows, pl.DataFrame):
        rows.write_csv(path, separator="\t", include_header=False)
    else:
        path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def links_in(page):
    """The other pages of the result that a page's anchors, drop-downs and figures lead to."""
    found = [html.unescape(href) for href in re.findall(r'href="(\?[^"]*)"', page)]
    for form in re.findall(r'<form method="get".*?</form>', page, re.S):
        kept = "".join(
            f"{n}={quote(html.unescape(v))}&" for n, v in re.findall(r'"hidden" name="(\w+)" value="([^"]*)"', form)
        )
        for key in re.findall(r'<select name="(\w+)"', form):
            found += [f"?{kept}{key}={quote(html.unescape(v))}" for v in re.findall(r'<option value="([^"]*)"', form)]
    for spec in re.findall(r'<script type="application/json">(.*?)</script>', page, re.S):
        for trace in json.loads(spec)["data"]:
            if isinstance(trace.get("meta"), dict) and "link" in trace["meta"]:
                points = trace["customdata"]
                if trace["type"] == "heatmap":
                    cells = (
                        pair for rows in zip(points, trace["z"], strict=False) for pair in zip(*rows, strict=False)
                    )
                    points = [point for point, value in cells if value is not None]
                for point in [point for point in points if point is not None][:1]:
                    values = point if isinstance(point, list) else [point]
                    found.append(trace["meta"]["link"].format(*(quote(html.unescape(str(v))) for v in values)))
    return found


def crawl(fetch, each=2):
    """Yield the addresses and content of a few pages of every shape. `fetch` takes an address such as `?a=1`."""
    waiting, seen, shapes = deque(["?"]), {"?"}, Counter()
    while waiting:
        address = waiting.popleft()
        yield address, (page := fetch(address))
        for link in links_in(page):
            query = dict(parse_qsl(link[1:]))
            controls = "table" in query
            shape = (query.get("table"), query.get("download")) if controls else (query.get("view"), frozenset(query))
            if link not in seen and shapes[shape] < (1 if controls else each):
                shapes[shape] += 1
                seen.add(link)
                waiting.append(link)


def pages_of(result, each=2):
    """`crawl` without a server. Downloads are left out."""

    def fetch(address):
        query = dict(parse_qsl(address[1:]))
        return "" if "download" in query else str(page_html(result, page_of(result, query), query))

    return dict(crawl(fetch, each))


def with_ids(params, genome, upload):
    """The same parameters with ids in place of paths. `upload` takes a path and read options, and gives ids."""
    values, ids = changed(params) | {"genome": genome}, {}
    for option, _, named in references(params):
        for reference in named:
            path, options = split_reference(reference)
            if reference not in ids:
                ids[reference] = upload(path, genome=genome, **changed(options))
        if found := [one for reference in named for one in ids[reference]]:
            values[option.name] = found if option.many else found[0]
    return values
