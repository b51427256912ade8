"""What users stored with a released version opens, whole, in this one."""

import json
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest
import requests

from attributes import store
from attributes.errors import InputError
from tests.stored.make import counts_of, fingerprint, project_of
from tests.support.running import crawl, write_rows
from tests.support.services import Site, getter, signed_in

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.mark.parametrize(
    "path",
    [ARCHIVES[0], *(pytest.param(path, marks=pytest.mark.slow) for path in ARCHIVES[1:])],
    ids=lambda path: path.name,
)
def test_a_released_data_folder_opens(path, tmp_path):
    with tarfile.open(path) as archive:
        archive.extractall(tmp_path / "data", filter="data")
    answers = json.loads((tmp_path / "data" / "answers.json").read_text())
    site, stranger = Site(tmp_path, EPIGRAPH_WORKER_SLOTS="1"), requests.Session()
    stranger.trust_env = False
    try:
        assert {name: fingerprint(site, name) for name in answers["downloads"]} == answers["downloads"]
        for attribute, counts in answers.get("counts", {}).items():
            assert counts_of(site, attribute) == counts
            assert site.call("GET", f"attributes/{attribute}")["fields"] == {"condition": "WT"}
        for project, state in answers.get("projects", {}).items():
            assert project_of(site, project) == state and state["tracks"] and state["members"] == ["colleague"]
            page = getter(signed_in(site), site.url)(f"/projects/{project}/")
            assert all(key in page for key in [*state["tracks"], *state["results"], *state["members"]])
        for link in answers["links"].values():
            fetch = getter(stranger, site.url + link)
            pages = dict(crawl(lambda address, fetch=fetch: "" if "table=" in address else fetch(address), 1))
            assert any("locus=" in address for address in pages)
        signals = {one["name"]: one["id"] for one in site.call("GET", "attributes")}
        for track in site.call("GET", "attributes"):
            whole = site.call("GET", f"attributes/{track['id']}")
            assert (track["type"], track["gaps"]) == (whole["type"], whole["gaps"])
        for job in site.call("GET", "jobs"):
            report = site.call("GET", f"jobs/{job['id']}/report.json")
            assert job["headline"].split() == report["headline"].split()
            assert stranger.get(site.call("POST", f"jobs/{job['id']}/share", json={"values": False})["url"]).ok
            # Whichever of its tracks are still in the library know that it used them.
            for name in {row["name"] for row in report["provenance"]["inputs"]} & signals.keys():
                assert job["id"] in signed_in(site).get(f"{site.url}/library/{signals[name]}/delete/").text
            if job["kind"] == "segment":
                site.analyse("segment", signal=signals["simulated_tiling"], trained=job["id"])
    finally:
        site.close()


def test_this_version_has_a_folder_and_a_newer_format_is_refused_by_name(cli, tmp_path):
    assert f"{version('epigraph-regression')}.tar.xz" in [path.name for path in ARCHIVES]
    cli("import", write_rows(tmp_path / "a.bed", [("chr1", 0, 5)]), "--out", tmp_path / "a")
    facts = json.loads((tmp_path / "a" / store.FACTS).read_text())
    (tmp_path / "a" / store.FACTS).write_text(json.dumps(facts | {"format_version": store.FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="newer version"):
        store.load(tmp_path / "a")
