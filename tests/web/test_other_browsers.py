"""The track hub and the IGV sessions of a link that reveals values."""

import json
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pybigtools
import pytest

from tests.support import needs
from tests.support.browser import watched_page
from tests.support.mirror import served
from tests.support.people import body_of
from tests.support.running import write_rows


def stanzas(text):
    return [dict(line.split(" ", 1) for line in stanza.splitlines()) for stanza in text.split("\n\n")]


def test_a_link_with_values_serves_its_tracks_until_it_is_revoked(owner, stranger, tracks, files, tmp_path):
    owner.call("patch", f"attributes/{tracks[0]}", {"name": "a <b>name</b>"})
    peaks = write_rows(tmp_path / "peaks.bed", [("chr10", 5, 90), ("chr1", 0, 30_000), ("chr2", 7, 9)])
    states = write_rows(tmp_path / "states.bed", [("chr1", 0, 200, "E1"), ("chr1", 200, 600, "E2")])
    include, exclude = (owner.upload(path, genome="hg19")["id"] for path in (peaks, states))
    job = owner.analyse("correlate", tracks=tracks, include=include, exclude=exclude)
    hidden = owner.share(job)
    assert stranger.browser.get(hidden + "tracks/i0.bw").status_code == 404
    assert "hub.txt" not in stranger.browser.get(hidden).text
    link = owner.share(job, values=True)
    assert "hubUrl=http%3A%2F%2Ftestserver%2Fshared" in stranger.browser.get(link).text

    head, genome, *rest = stanzas(stranger.browser.get(link + "hub.txt").text)
    assert head["useOneFile"] == "on" and genome == {"genome": "hg19"}
    listed = {each["longLabel"]: each for each in rest if "bigDataUrl" in each}
    assert {name: listed[name]["type"] for name in ("a _b_name_/b_", "peaks", "states")} == {
        "a _b_name_/b_": "bigWig",
        "peaks": "bigBed 3",
        "states": "bigBed 9",
    }
    assert listed["second"]["parent"].split()[0] in [each["track"] for each in rest if "compositeTrack" in each]

    def opened(name):
        (path := tmp_path / name).write_bytes(body_of(stranger.browser.get(link + listed[name]["bigDataUrl"])))
        return pybigtools.open(path.open("rb"))

    written = [float(line.split()[3]) for line in files[1].read_text().splitlines()]
    assert [value for *_, value in opened("second").records("chr1")] == pytest.approx(written)
    assert [list(opened("peaks").records(chrom)) for chrom in ("chr2", "chr10")] == [[(7, 9)], [(5, 90)]]
    assert [row[:3] for row in opened("states").records("chr1")] == [(0, 200, "E1"), (200, 600, "E2")]

    address = link + listed["second"]["bigDataUrl"]
    part, whole = stranger.browser.get(address, headers={"Range": "bytes=4-67"}), (tmp_path / "second").read_bytes()
    assert (part.status_code, part["Content-Range"], body_of(part)) == (206, f"bytes 4-67/{len(whole)}", whole[4:68])
    assert part["Access-Control-Allow-Origin"] == "*" and "no-store" in part["Cache-Control"]
    assert stranger.browser.head(address)["Accept-Ranges"] == "bytes"
    assert stranger.browser.get(address, headers={"Range": "bytes=99999999-"}).status_code == 416
    assert stranger.browser.options(address)["Access-Control-Allow-Headers"] == "Range"
    assert {stranger.browser.get(f"{link}tracks/{name}").status_code for name in ("i0.bb", "i9.bw", "genes.bb")} == {
        404
    }

    session = ElementTree.fromstring(stranger.browser.get(link + "igv.xml").content)
    paths = [each.get("path") for each in session.iter("Resource")]
    assert session.get("genome") == "hg19" and f"http://testserver{address}" in paths
    assert paths == [each["url"] for each in stranger.browser.get(link + "igv.json").json()["tracks"]]

    assert list(job.browser_files.iterdir())
    owner.call("delete", f"jobs/{job.id}/share")
    for ended in (address, link + "hub.txt", link + "igv.xml", link + "igv.json"):
        assert stranger.browser.get(ended).status_code == 404
    assert not job.browser_files.exists()


DRAW = """async (address) => {
    const session = await (await fetch(address)).json();
    const browser = await igv.createBrowser(document.body, {...session, loadDefaultGenomes: false});
    const views = browser.trackViews.filter(({track}) => track.config?.url);
    return Object.fromEntries(views.map(({track, viewports: [{canvas, cachedFeatures}]}) => {
        const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const coloured = data.filter((red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 60).length;
        return [track.name, {coloured, rows: cachedFeatures.map(({start, end, value}) => [start, end, value])}];
    }));
}"""


@pytest.mark.slow
@pytest.mark.xdist_group("site")
def test_igv_js_draws_a_shared_result_from_another_site(site, browser, tmp_path):
    (tmp_path / "igv.js").write_bytes(needs.igv_js().read_bytes())
    (tmp_path / "index.html").write_text('<!doctype html><link rel="icon" href="data:,"><script src="igv.js"></script>')
    values = {start: 1 + start // 100 % 5 + 40 * (9_000 <= start < 10_000) for start in range(0, 60_000, 100)}
    paths = [
        write_rows(
            tmp_path / f"{name}.bedGraph", [("chr1", at, at + 100, scale(value)) for at, value in values.items()]
        )
        for name, scale in (("reads", lambda value: value), ("capped", lambda value: min(value, 4)))
    ]
    genome = site.send(write_rows(tmp_path / "own.sizes", [("chr1", 60_000)]), "genomes")
    include = site.upload(write_rows(tmp_path / "used.bed", [("chr1", 0, 50_000)]), genome=genome)
    job = site.analyse("correlate", tracks=[site.upload(path, genome=genome) for path in paths], include=include)
    link = site.call("POST", f"jobs/{job['id']}/share", json={"values": True})["url"]
    with served(tmp_path) as (address, _), watched_page(browser) as page:
        # If a track fails, igv.js asks its makers' site for another address.
        page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
        statuses = []
        page.on("response", lambda response: "/tracks/" in response.url and statuses.append(response.status))
        page.goto(address)
        tracks = page.evaluate(DRAW, link + "igv.json")
    assert all(tracks[name]["coloured"] > 300 for name in ("reads", "capped", "used")), json.dumps(tracks)[:500]
    pixels = tracks["reads"]["rows"]
    peak = [start for start, _, value in pixels if value > 40]
    assert {value for *_, value in pixels} == set(values.values()) and 8_900 < min(peak) < max(peak) < 10_100
    assert tracks["used"]["rows"] == [[0, 50_000, None]] and set(statuses) == {206}
