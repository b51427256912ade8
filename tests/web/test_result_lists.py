"""Naming, finding and repeating results."""

import pytest
from django.core.management import call_command
from django.utils.html import escape

from epigraph_web.jobs.listing import labelled
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry
from tests.support.people import fields_of, work

pytestmark = pytest.mark.slow


def test_a_result_is_renamed_annotated_and_found(owner, stranger, tracks):
    job = owner.analyse("correlate", tracks=tracks)
    headline, page = job.result().report["headline"], f"/jobs/{job.id}/"
    assert escape(headline[:100]) in owner.browser.get("/jobs/").text
    assert owner.call("get", f"jobs/{job.id}")["headline"] == headline
    older_tab = fields_of(owner.browser.get(page).text, "edit/")
    owner.submit(page, "edit/", title="Figure <2>")
    owner.browser.post(f"{page}edit/", older_tab | {"notes": "Ask about <b>batch</b>\r\n7"})
    state = owner.call("get", f"jobs/{job.id}")
    assert (state["title"], state["notes"]) == ("Figure <2>", "Ask about <b>batch</b>\n7")
    assert "<b>" not in owner.browser.get(page).text + owner.browser.get("/jobs/").text
    assert "Ask about" not in stranger.browser.get(owner.share(job, values=True)).text
    assert "needs a title" in owner.ask("patch", f"jobs/{job.id}", {"title": " "}).json()["error"]
    owner.call("patch", f"attributes/{tracks[0]}", {"name": "hepatocytes"})
    for search, found in {"figure BATCH": 1, headline[20:40]: 1, "hepato": 1, "correlate": 1, "figure %e_": 0}.items():
        assert len(owner.call("get", "jobs", {"search": search})) == found, search
        assert owner.browser.get("/jobs/", {"search": search}).text.count(page) == found
    assert page not in owner.browser.get("/jobs/?status=failed").text + owner.browser.get("/jobs/?project=x").text


def test_a_rerun_keeps_the_title_names_what_changed_and_links_its_parent(owner, stranger, tracks, files):
    third = owner.upload(files[0], genome="hg19", name="third")["id"]
    owner.submit("/new/correlate/", tracks=tracks, title="Liver marks")
    parent = Job.objects.get(kind="correlate")
    owner.call("patch", f"attributes/{tracks[0]}", {"gaps": "zero"})
    owner.submit(f"/new/correlate/?from={parent.id}", tracks=[tracks[0], third], bin_size="1 kb")
    rerun = parent.children.get()
    assert rerun.title == "Liver marks"
    assert [change.partition(": ")[2] for change in rerun.changes] == [
        "added third and removed second",
        "not set → 1,000",
        "its gaps changed",
    ]
    page = owner.browser.get(rerun.get_absolute_url()).text
    assert parent.get_absolute_url() in page and "removed second" in page
    assert rerun.get_absolute_url() in owner.browser.get(parent.get_absolute_url()).text
    assert "removed second" not in stranger.browser.get(owner.share(rerun)).text
    assert len(set(labelled([parent, rerun]).values())) == 2
    owner.call("delete", f"jobs/{parent.id}")
    assert "no longer here" in owner.browser.get(rerun.get_absolute_url()).text


def test_a_rerun_tells_namesakes_apart(owner, tracks, files):
    first, second = (owner.upload(files[1], name="ER", **{"field.replicate": number})["id"] for number in (1, 2))
    parent = owner.call("post", "analyses/correlate", {"tracks": [tracks[0], first]})["id"]
    rerun = owner.call("post", f"analyses/correlate?parent={parent}", {"tracks": [tracks[0], second]})
    assert rerun["changes"] == ["Tracks: added ER · replicate 2 and removed ER · replicate 1"]


def test_a_title_made_of_names_follows_the_tracks(owner, tracks, files):
    third = owner.upload(files[0], genome="hg19", name="third")["id"]
    parent = owner.call("post", "analyses/correlate", {"tracks": tracks})["id"]
    owner.call("post", f"jobs/{parent}/cancel")
    owner.call("post", f"attributes/{tracks[0]}/read", {"genome": "hg19", "average": 2})
    work()
    rerun = owner.call("post", f"analyses/correlate?parent={parent}", {"tracks": [tracks[0], third]})
    assert rerun["title"].endswith("first, third") and rerun["changes"][-1] == "first was read again"


def test_the_upgrade_fills_in_what_new_results_and_tracks_have(owner, tracks):
    owner.call("patch", f"attributes/{tracks[0]}", {"gaps": "zero"})
    owner.analyse("correlate", tracks=tracks)
    owner.call("post", "analyses/correlate?title=Figure 1: liver", {"tracks": [f"{tracks[0]}::name=a", tracks[1]]})

    def stored():
        jobs = [(job.named, job.headline, set(job.used.all())) for job in Job.objects.analyses()]
        return jobs, list(Entry.objects.values_list("type", "gaps"))

    before = stored()
    call_command("migrate", "library", "0002", verbosity=0)
    call_command("migrate", "jobs", "0002", verbosity=0)
    call_command("migrate", verbosity=0)
    assert stored() == before and [named for named, *_ in before[0]] == [True, False]
