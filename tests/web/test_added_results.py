"""Results from the command line: viewed, and added to the site. And uploads in parts."""

import hashlib
import io
import json
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
import requests
from django.conf import settings
from django.test import Client

import epigraph
from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from epigraph import client
from epigraph_web.jobs.models import Job
from tests.support.browser import drawn
from tests.support.people import body_of, work
from tests.support.results import assert_same, two_frames
from tests.support.running import crawl
from tests.support.services import EPIGRAPH, getter

LOCUS = "?a=0&b=1&locus=chr1:1-5000"


@pytest.fixture
def out(cli, files, tmp_path):
    cli("correlate", "--tracks", *files, "--genome", "hg19", "--out", tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture(scope="module")
def suggested(tmp_path_factory):
    """A result that has a track."""
    folder = tmp_path_factory.mktemp("suggested")
    return epigraph.suggest(**write_demo(all_kinds()["suggest"], folder)[1]).save(folder / "out")


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder)


def test_an_added_folder_is_shared_like_any_result(owner, stranger, tracks, out):
    response = owner.browser.post(
        "/jobs/add/", {"folder": [path.open("rb") for path in out.iterdir()], "title": "Mine"}
    )
    job = Job.objects.get(title="Mine")
    assert response.url == job.get_absolute_url() and [name[:36] for name in job.params["tracks"]] == tracks
    assert "Label for first" in owner.browser.get(response.url + LOCUS).text
    assert owner.analyse("correlate", **job.params).summary == job.summary

    link = owner.share(job)
    assert "Label for first" not in stranger.browser.get(link + LOCUS).text
    assert (
        "layers.zip" not in zipfile.ZipFile(io.BytesIO(body_of(stranger.browser.get(link + "result.zip")))).namelist()
    )
    for address in ("", "report.html", "result.zip"):
        content = body_of(stranger.browser.get(link + address))
        content = zipfile.ZipFile(io.BytesIO(content)).read("report.json") if address == "result.zip" else content
        assert b"first.bedGraph" in content and out.parent.name.encode() not in content, "it names files, not folders"
    owner.call("delete", f"jobs/{job.id}")
    assert not (settings.DATA / job.place).exists() and not list(settings.DATA.tmp.iterdir())


def test_only_ones_own_tracks_that_were_read_alike_stand_in_for_inputs(owner, other, files, out):
    other.call("patch", f"attributes/{other.upload(files[0], genome='hg19')['id']}", {"offered": True})
    owner.upload(files[1], genome="hg19", average=2)
    page = owner.browser.get(owner.send(zipped(out), "jobs").json()["url"] + LOCUS).text
    assert "Not drawn: first, second" in page and "follow-up" not in page
    link = owner.share(Job.objects.get(kind="correlate"), values=True)
    assert all(owner.browser.get(link + name).status_code == 200 for name in ("hub.txt", "igv.json", "report.html"))


def with_layer(out, name, change):
    with zipfile.ZipFile(out / "layers.zip") as old:
        parts = {part: old.read(part) for part in old.namelist()}
    name = next((part for part in parts if re.fullmatch(name, part)), name)
    with zipfile.ZipFile(out / "layers.zip", "w") as new:
        for part, content in (parts | {name: change(parts.get(name))}).items():
            new.writestr(part, content)


def in_json(**changes):
    return lambda content: json.dumps(json.loads(content) | changes)


def short_array(_):
    np.save(file := io.BytesIO(), np.zeros(77, np.int64))
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("../outside", lambda _: "x"),
        ("report.json", in_json(files=["../report.json"])),
        ("report.json", in_json(tracks={"../../x.bw": "x"})),
        ("report.json", in_json(summary={})),
        ("report.json", lambda content: content[:100]),
        ("sizes.json", in_json(chr1=-1)),
        ("tables/.*", lambda content: content[:50]),
        ("tracks/.*/attribute.json", in_json(spans={"chr1": [0, 10**9]})),
        ("tracks/.*/ends.npy", short_array),
    ],
)
def test_a_damaged_result_is_refused_and_leaves_nothing(owner, suggested, tmp_path, name, change):
    out = shutil.copytree(suggested, tmp_path / "out")
    with_layer(out, name, change)
    assert "damaged or incomplete" in owner.send(zipped(out), "jobs").json()["error"]
    assert not Job.objects.exists() and not [*settings.DATA.tmp.iterdir(), *settings.DATA.store.iterdir()]


def test_a_result_counts_against_the_quota(owner, out, settings):
    settings.QUOTA_BYTES = 10_000
    assert "quota" in owner.send(zipped(out), "jobs").json()["error"]


def test_parts_may_come_twice_and_belong_to_their_sender(owner, other, files, settings):
    content = files[0].read_bytes()
    about = {"file": "first.bedGraph", "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}

    def put(person, offset, part):
        address = f"/api/uploads/{about['sha256']}?offset={offset}"
        return Client().put(address, part, headers=person.headers).json()

    assert owner.call("post", "uploads", about) == {"received": 0, "id": None}
    assert [put(owner, offset, content[:100])["received"] for offset in (0, 0, 200)] == [100] * 3
    assert "no such upload" in put(other, 100, b"x")["error"] and "past the size" in put(owner, 100, content)["error"]
    put(owner, 100, content[100:].replace(b"1", b"2"))
    assert "another checksum" in owner.ask("post", "uploads", about).json()["error"]
    assert owner.call("post", "uploads", about)["received"] == 0
    put(owner, 0, content)
    first = owner.call("post", "uploads", about)["id"]
    work()
    assert owner.call("post", "uploads", about)["id"] == first
    assert other.call("post", "uploads", about)["id"] is None
    assert owner.call("post", "uploads", about | {"reading": {"gaps": "zero"}})["id"] is None
    owner.call("patch", f"attributes/{first}", {"gaps": "zero"})
    assert owner.call("post", "uploads", about)["id"] is None, "a track that was changed gives other numbers"
    settings.QUOTA_BYTES = 10**6
    assert "quota" in owner.ask("post", "uploads", about | {"sha256": "0" * 64, "size": 10**6}).json()["error"]


@pytest.mark.slow
@pytest.mark.xdist_group("site")
def test_an_interrupted_upload_goes_on_where_it_stopped(site, monkeypatch):
    monkeypatch.setattr(client, "PART_BYTES", 1000)
    token, (a, b) = site.session.headers["Authorization"].split()[1], two_frames(1000)
    with pytest.raises(epigraph.InputError, match="valid token"):
        epigraph.connect(site.url, "wrong")

    def shares(stop=1):
        told = []

        def progress(share, stage):
            if stage == "Uploading input.a.parquet":
                told.append(share)
                if share > stop:
                    raise KeyboardInterrupt

        try:
            return told, epigraph.connect(site.url, token).correlate({"a": a, "b": b}, progress=progress)
        except KeyboardInterrupt:
            return told, None

    (before, _), (after, result), (third, _) = shares(stop=0.5), shares(), shares()
    assert before[0] == 0 and after[0] == before[-1] > 0.5 and third == []
    assert_same(result, here := epigraph.correlate({"a": a, "b": b}))
    assert result.locus("chr1:1-5000") == here.locus("chr1:1-5000")

    server = epigraph.connect(site.url, token)
    assert_same(server.open_result(result.url), result)
    link = server.share(server.add(epigraph.correlate({"c": a[:500], "d": b}), with_inputs=True), values=True)
    assert "Label for c" in site.session.get(link + LOCUS).text


@pytest.mark.slow
def test_view_has_every_layer(out, page):
    words = [EPIGRAPH, "view", out, "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.strip() for line in process.stdout if "http://" in line)
            (session := requests.Session()).trust_env = False
            assert any("locus=" in link for link, _ in list(crawl(getter(session, address), 1)))
            assert session.get(address + "tables/pairs.tsv").content == (out / "pairs.tsv").read_bytes()
            assert session.get(address.rsplit("/", 2)[0]).status_code == 404
            page.goto(address + LOCUS)
            drawn(page)
            with page.expect_download() as download:
                page.get_by_role("button", name="PDF").first.click()
            assert download.value.path().read_bytes().startswith(b"%PDF")
        finally:
            process.terminate()
    assert process.returncode == 0
