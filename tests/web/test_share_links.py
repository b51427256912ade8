"""For every analysis: a link reveals no input's values unless it may, and users' text stays text."""

import io
import json
import re
import zipfile
from pathlib import Path

import polars as pl
import pytest

from analysis.engine.demo import SIZES_FILE, write_demo
from analysis.engine.kind import all_kinds
from attributes.validation import validated
from tests.support.people import body_of
from tests.support.running import crawl, with_ids

pytestmark = [pytest.mark.slow, pytest.mark.installed]

# A value of a planted signal: with its decimals, or rounded in a cell of a table or a list of facts.
SENTINEL = re.compile(r"(?<![\d.,])913[5-9]\.\d|>913[5-9]</")
HOSTILE = '=1+1<script>alert("x")</script>../../x\n^.*$'
CHROM = "=<i>../c"


def planted(text):
    """The same file on a hostile chromosome, with any bedGraph's values moved to between 9135 and 9139."""
    text = re.sub(r"(?m)(^>?|[\t,])chr1\b", lambda match: match[1] + CHROM, text)
    if not re.match(r"(\S+\t\d+\t\d+\t-?[\d.]+\n){50}", text):
        return text, False
    rows = pl.read_csv(text.encode(), separator="\t", has_header=False, infer_schema_length=None)
    value = pl.nth(3)
    rows = rows.with_columns((value - value.min()) / (value.max() - value.min()) * 4 + 9135.1)
    return rows.write_csv(separator="\t", include_header=False, float_precision=4), True


def everything(person, base):
    """Pages and downloads as text, by address."""

    def fetch(address):
        response = person.browser.get(base + address)
        assert response.status_code == 200, (address, response.content[-500:])
        assert re.fullmatch(r'(attachment; filename="[\w.+-]+")?', response.get("Content-Disposition", ""))
        return body_of(response)

    found = dict(crawl(lambda address: fetch(address).decode(), 1))
    archive = zipfile.ZipFile(io.BytesIO(fetch("result.zip")))
    for name in archive.namelist():
        assert re.fullmatch(r"\w[\w.+-]*", name)
        content = archive.read(name)
        if name.endswith(".parquet"):
            content = pl.read_parquet(content).select(pl.col(pl.Float64, pl.Float32)).head(5000).write_csv().encode()
        elif name == "report.html":
            content = content.partition(b"<main>")[2].partition(b"</main>")[0]
        errors = "ignore" if name == "layers.zip" else "strict"  # It is not compressed, so its text can be searched.
        found[name] = "" if name.endswith((".bw", ".npz")) else content.decode(errors=errors)
    return found


@pytest.mark.parametrize("name", all_kinds())
def test_a_link_shows_the_result_and_nothing_else(name, owner, stranger, tmp_path):
    kind = all_kinds()[name]
    demo, values = write_demo(kind, tmp_path)
    has_signal = False
    for file in [*demo.files, SIZES_FILE]:
        text, changed = planted((tmp_path / file).read_text())
        (tmp_path / file).write_text(text)
        has_signal |= changed

    def upload(path, **options):
        options["name"] = HOSTILE + Path(path).name.split("_")[-1] if "sample" in options else HOSTILE + Path(path).name
        return owner.upload(path, **options | ({"sample": HOSTILE + options["sample"]} if "sample" in options else {}))[
            "ids"
        ]

    genome = owner.send(tmp_path / SIZES_FILE, "genomes").json()["id"]
    job = owner.analyse(name, **with_ids(validated(kind.params, values), genome, upload))

    hidden = everything(stranger, link := owner.share(job))
    assert {address: found[:3] for address, text in hidden.items() if (found := SENTINEL.findall(text))} == {}
    assert sum('class="plot"' in page for page in hidden.values()) > 1, "the link still shows figures"
    secrets = ["the-owner", str(job.id), "/library/", "/jobs/", "csrf", str(tmp_path), *job.inputs.keys()]
    assert not [secret for secret in secrets for text in hidden.values() if secret in text]
    result = job.result()
    for part, pattern in (("tables", "tables/{}.tsv"), ("files", "files/{}")):
        for withheld in set(result.report[part]) - set(job.result(reveal=False).offered(part)):
            assert stranger.browser.get(link + pattern.format(withheld)).status_code == 404

    shown = everything(stranger, owner.share(job, values=True))
    assert stranger.browser.get(link).status_code == 404, "earlier readers do not gain the values"
    assert not has_signal or any(map(SENTINEL.search, shown.values()))
    for address, text in shown.items():
        if address.endswith((".tsv", "download=tsv")) or "download=tsv" in address:
            assert not re.search(r'(^|\t)"?=', text, re.M), address
        elif (address.startswith("?") and "download=" not in address) or address == "report.html":
            assert "<script>alert" not in text and "<i>" not in text, address
            for spec in re.findall(r'<script type="application/json">(.*?)</script>', text, re.S):
                assert not re.search("<script|<i>", json.dumps(json.loads(spec))), address


def test_the_share_panel_opens_on_sharing_and_then_leaves_the_answer_first(owner, tracks):
    address = owner.analyse("correlate", tracks=tracks).get_absolute_url()
    assert 'class="share" open' in owner.browser.post(address + "share/", follow=True).text
    later = owner.browser.get(address).text
    assert "Shared by link" in later and 'class="share" open' not in later
