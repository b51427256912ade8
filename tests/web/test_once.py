"""A form that is sent twice is acted on once."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from epigraph_web.accounts.models import Token
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry
from tests.support.people import fields_of
from tests.support.services import signed_in

AS_A_BROWSER = {"Accept": "text/html,*/*;q=0.8"}


def sender(person, address, action=""):
    """Sends one drawing of a form, as often as it is called."""
    fields = fields_of(person.browser.get(address).text, action)
    return lambda **changes: person.browser.post(address + action, fields | changes, headers=AS_A_BROWSER)


def test_only_a_new_page_or_a_changed_field_makes_another_job(owner, tracks):
    jobs, send = Job.objects.filter(kind="correlate"), sender(owner, "/new/correlate/")
    assert [send().status_code, send().status_code] == [400, 400]
    first = send(tracks=tracks).url
    assert send(tracks=tracks).url == first and jobs.count() == 1
    assert "already been sent" in owner.browser.get(first).text
    assert send(tracks=tracks, seed=1).url != first
    assert sender(owner, "/new/correlate/")(tracks=tracks).url != first and jobs.count() == 3
    delete = sender(owner, f"/library/{tracks[0]}/delete/")
    owner.call("delete", first.strip("/"))
    assert send(tracks=tracks).url != first and jobs.count() == 3
    assert [delete().url, delete().url] == ["/library/"] * 2


def test_no_second_track_or_token(owner, tracks):
    derive = sender(owner, "/library/derive/")
    assert len({derive(name="sum", tracks=tracks, formula="first + second").url for _ in range(2)}) == 1
    assert Entry.objects.count() == 3
    page = owner.browser.get("/account/").text
    fields = fields_of(page) | {"name": "laptop"}
    answers = [owner.browser.post("/account/", fields, headers=AS_A_BROWSER, follow=True) for _ in range(2)]
    assert ["Copy this token" in answer.text for answer in answers] == [True, False]
    assert Token.objects.filter(name="laptop").count() == 1


@pytest.mark.slow
@pytest.mark.xdist_group("real")
def test_copies_that_arrive_together_make_one_job(real_site, files):
    tracks = [real_site.upload(path) for path in files]
    address, visitor = f"{real_site.url}/new/correlate/", signed_in(real_site)
    fields = fields_of(visitor.get(address).text) | {"tracks": tracks, "title": "Sent together"}
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(
            lambda _: visitor.post(address, fields, headers=AS_A_BROWSER, allow_redirects=False), range(6)
        )
        (place,) = {answer.headers["Location"] for answer in answers}
    (job,) = real_site.call("GET", "jobs", params={"search": "Sent together"})
    assert re.fullmatch(f"/jobs/{job['id']}/", place)
    for path in (f"jobs/{job['id']}", *(f"attributes/{track}" for track in tracks)):
        real_site.call("DELETE", path)
