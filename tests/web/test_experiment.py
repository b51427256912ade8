"""The simulated experiment that `serve --demo` loads, as a user who is not the site's owner meets it."""

import threading

import pytest

from analysis.methods.experiment import STEPS
from epigraph_web import demos
from epigraph_web.jobs.models import Job
from epigraph_web.projects.models import EXPERIMENT, Project
from tests.support.people import work
from tests.web.test_comparison import buttons_of


@pytest.mark.slow
def test_every_user_follows_the_experiment_and_none_can_publish_through_it(owner, other, files, monkeypatch):
    monkeypatch.setattr(demos, "SHOWN_BY_EXPERIMENT", tuple(demos.all_kinds()))  # Other tests run the other examples.
    for _ in range(2):
        demos.load_demos(owner.user)
        work()
        demos.follow_comparison(owner.user, threading.Event())
        work()
    steps = demos.experiment_results()
    assert [job.status for job in steps] == ["done"] * 4 and Job.objects.filter(demo=True).count() == 4
    assert steps[3].parent == steps[1] and "more often overlap simulated_factor_A" in steps[3].headline

    project = Project.objects.get(pk=EXPERIMENT)
    project.tracks.add(owner.upload(files[0], name="unpublished")["id"])
    for address in ("/", project.get_absolute_url()):
        page = other.browser.get(address).text
        places = [page.index(step.title) for step in STEPS]
        assert places == sorted(places) and "unpublished" not in page
    assert "simulated_factor_A" in page
    assert all("simulated data" in other.browser.get(job.get_absolute_url()).text for job in steps)

    own = other.upload(files[1], **{"field.mark": "H3K27ac"})["id"]
    assert other.ask("post", f"projects/{EXPERIMENT}/add", {"tracks": [own]}).status_code == 404
    picked = other.browser.get("/library/picks/", {"group": "mark = H3K27ac"}).json()["tracks"]
    assert [key for key, _ in picked] == [own]

    for button in ("Draw the signal around these regions", "What is special about those higher in WT?"):
        other.follow_up(steps[1], buttons_of(other, steps[1])[button])
    work()
    tested = Job.objects.get(owner=other.user, kind="characterize").result().parameters["features"]
    assert "simulated_factor_B" in tested and not [name for name in tested if "_rep" in name or "Higher" in name]
