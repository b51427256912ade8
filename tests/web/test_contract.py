"""Every kind of analysis, through the command line, the API, the form and Python, with the same numbers."""

import html
import io
import json
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epigraph
from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.engine.provenance import command_of
from analysis.engine.sources import Paths
from attributes.validation import changed, validated
from tests.support.results import assert_same, two_frames
from tests.support.running import crawl, with_ids
from tests.support.services import getter, signed_in

pytestmark = pytest.mark.xdist_group("site")


def submitted_again(site, visitor, kind, job):
    """Send the form that "Run again" opens, as a browser would."""
    form = visitor.get(f"{site.url}/new/{kind}/?from={job}").text
    fields = []
    for tag in re.findall(r"<input [^>]*>", form):
        name, value = (re.search(rf'\b{key}="([^"]*)"', tag) for key in ("name", "value"))
        if name and ('type="checkbox"' not in tag or " checked" in tag):
            fields.append((name[1], value[1] if value else "on" if "checkbox" in tag else ""))
    for name, options in re.findall(r'<select name="(\w+)"(.*?)</select>', form, re.S):
        fields.append(
            (name, (re.search(r'value="([^"]*)" selected', options) or re.search(r'value="([^"]*)"', options))[1])
        )
    answer = visitor.post(f"{site.url}/new/{kind}/?from={job}", data=fields)
    assert answer.ok, re.findall(r'class="problem".*', answer.text)
    return answer.url.split("/")[-2]


@pytest.mark.parametrize("name", all_kinds())
def test_all_interfaces_give_the_same_result(name, site, cli, tmp_path, monkeypatch):
    kind = all_kinds()[name]
    params = validated(kind.params, write_demo(kind, tmp_path)[1])
    job = site.submit(name, **with_ids(params, site.send(params.genome, "genomes"), site.upload_all))
    cli(*shlex.split(command_of(kind, params, Paths(), str(tmp_path / "first")))[1:])
    report = json.loads((tmp_path / "first" / "report.json").read_text())
    assert report.keys() >= {"summary", "parameters", "provenance", "notes"}
    assert report["headline"].endswith(".") and len(report["methods"]) > 200
    assert site.done(f"jobs/{job}")["summary"] == report["summary"]

    assert_same(getattr(epigraph, name)(**changed(params)), epigraph.open_result(tmp_path / "first"))

    visitor = signed_in(site)
    again = submitted_again(site, visitor, name, job)
    monkeypatch.chdir(tmp_path)
    cli(*shlex.split(site.call("GET", f"jobs/{job}/report.json")["provenance"]["command"])[1:])
    assert site.done(f"jobs/{again}")["summary"] == report["summary"]
    archive = zipfile.ZipFile(io.BytesIO(site.ask("GET", f"jobs/{again}/result.zip").content))
    assert set(archive.namelist()) == set(report["written"])
    for path in Path("first").iterdir():
        if path.suffix in (".tsv", ".bed", ".txt", ".bw") or path.name == "model.json":
            assert path.read_bytes() == archive.read(path.name) == Path("result", path.name).read_bytes(), path.name
        if path.suffix == ".parquet":
            for other in (archive.read(path.name), Path("result", path.name)):
                assert_frame_equal(pl.read_parquet(path), pl.read_parquet(other), check_exact=True)
        if path.suffix == ".tsv":
            assert site.ask("GET", f"jobs/{job}/tables/{path.name}").content == path.read_bytes()

    pages = dict(crawl(getter(visitor, f"{site.url}/jobs/{job}/"), 1))
    assert any("locus=" in address for address in pages), "every result leads down to a locus"
    assert all(len(page) < 1_000_000 for address, page in pages.items() if "download" not in address)


@pytest.mark.slow
@pytest.mark.parametrize("name", all_kinds())
def test_python_draws_every_result(name, tmp_path):
    result = getattr(epigraph, name)(**write_demo(all_kinds()[name], tmp_path)[1])
    assert any(title.startswith("chr") for title in result.figures), "the top loci are among its figures"
    assert html.escape(result.headline) in result._repr_html_()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["segment", "characterize", "markov"])  # Between them, every role of an input.
def test_a_result_from_a_server_is_whole_wherever_it_goes(name, site, tmp_path):
    """It is fetched, drawn, saved, repeated here, and added to the site, where it has the pages that it had."""
    values = write_demo(all_kinds()[name], tmp_path)[1]
    server = epigraph.connect(site.url, site.session.headers["Authorization"].split()[1])
    fetched = getattr(server, name)(**values)
    again = epigraph.rerun(fetched.save(tmp_path / "saved"))
    assert_same(fetched, again)

    def figures(page):
        return re.findall(r'<script type="application/json">.*?</script>', page, re.S)

    visitor = signed_in(site)
    added = getter(visitor, server.add(again))
    for address, page in crawl(getter(visitor, fetched.url), 1):
        if "download" not in address and "table=" not in address and "figures=" not in address:
            assert figures(added(address)) == figures(page), address


@pytest.mark.parametrize("script", ["analysis.py", "worker.py"])
def test_the_installed_copy_works_from_a_script_that_is_named_like_our_packages(script, tmp_path):
    """`make validate` runs this on a wheel, outside the checkout, with the oldest and the newest Python."""
    for name, frame in zip("ab", two_frames(), strict=True):
        frame.write_parquet(tmp_path / f"{name}.parquet")
    (tmp_path / "attributes.py").write_text("raise SystemExit('not ours')")
    (tmp_path / script).write_text(
        "import sys, epigraph\n"
        "assert not {'django', 'numpy', 'polars', 'numba'} & set(sys.modules)\n"
        "result = epigraph.correlate(['a.parquet', 'b.parquet'], windows='no', checks='no')\n"
        "assert 'django' not in sys.modules\n"
        "print(result.tables['pairs']['r'][0])\n"
    )
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path)
    assert float(printed) == pytest.approx(np.corrcoef([frame["value"] for frame in two_frames()])[0, 1])
