"""A project as its owner, a colleague, an outsider and a signed-out visitor meet it."""

import io
import zipfile

import pytest
from django.conf import settings
from django.urls import reverse

from analysis.engine.sources import Pinned
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import Pins
from epigraph_web.library.removal import delete_user
from tests.support.people import Person, body_of, fields_of, work
from tests.support.places import World
from tests.support.running import write_rows

pytestmark = pytest.mark.slow


@pytest.fixture
def colleague(folder):
    return Person("colleague")


@pytest.fixture
def project(owner, colleague):
    """Its path in the API."""
    path = "projects/" + owner.call("post", "projects", {"name": "Liver"})["id"]
    owner.call("put", f"{path}/members/colleague")
    return path


def test_a_user_name_may_be_typed_in_any_case_unless_two_differ_only_so(owner, project):
    Person("Ana")
    assert owner.call("put", f"{project}/members/ANA")["members"] == ["Ana", "colleague"]
    owner.call("delete", f"{project}/members/ana")
    Person("ana")
    assert not owner.ask("put", f"{project}/members/ANA").json().get("members")
    assert owner.call("put", f"{project}/members/ana")["members"] == ["ana", "colleague"]


def sees(person, track, job):
    """Whether the pages, the lists, the pickers and the API all show a track and a result. They must agree."""
    answers = {
        person.browser.get(f"/library/{track}/").status_code == 200,
        person.ask("get", f"attributes/{track}/values.bedGraph").status_code == 200,
        track in person.browser.get("/library/").text,
        track in person.browser.get("/new/correlate/").text,
        track in person.ask("get", "attributes").text,
        person.browser.get(f"/jobs/{job.id}/").status_code == 200,
        person.ask("get", f"jobs/{job.id}/report.json").status_code == 200,
        str(job.id) in person.browser.get("/jobs/").text,
    }
    assert len(answers) == 1
    return answers.pop()


def test_a_project_is_shared_as_a_whole_until_that_ends(owner, colleague, other, stranger, project, tracks):
    job = owner.analyse("correlate", tracks=tracks)
    assert not sees(colleague, tracks[0], job)
    contents = {"tracks": tracks, "results": [str(job.id)]}
    owner.call("post", f"{project}/add", contents)
    assert [sees(person, tracks[0], job) for person in (owner, colleague, other, stranger)] == [1, 1, 0, 0]
    assert colleague.call("get", project)["results"] == [str(job.id)]
    assert [each["id"] for each in colleague.call("get", "jobs", {"project": project[9:]})] == [str(job.id)]
    assert other.ask("get", "attributes", {"project": project[9:]}).status_code == 404
    assert other.call("get", "projects") == [] and "Liver" not in other.browser.get("/projects/").text

    owner.call("post", f"{project}/remove", contents)
    assert not sees(colleague, tracks[0], job)
    owner.call("post", f"{project}/add", contents)
    owner.user.is_active = False
    owner.user.save()
    assert not sees(colleague, tracks[0], job) and colleague.call("get", "projects") == []
    owner.user.is_active = True
    owner.user.save()
    theirs = colleague.analyse("correlate", tracks=tracks)
    owner.call("delete", f"{project}/members/colleague")
    assert not sees(colleague, tracks[0], job)
    assert "no track" in colleague.ask("post", "analyses/correlate", {"tracks": tracks}).json()["error"]
    assert colleague.browser.get(f"/jobs/{theirs.id}/").status_code == 200
    owner.call("put", f"{project}/members/colleague")
    owner.call("delete", project)
    assert not sees(colleague, tracks[0], job) and sees(owner, tracks[0], job)


def test_what_a_member_put_in_leaves_with_them(owner, colleague, project, files):
    tracks = [colleague.upload(path)["id"] for path in files]
    job = colleague.analyse("correlate", tracks=tracks)
    colleague.call("post", f"{project}/add", {"results": [job.id], "inputs": True})
    assert sees(owner, tracks[0], job)
    colleague.user.is_active = False
    colleague.user.save()
    assert not sees(owner, tracks[0], job) and owner.call("get", project)["tracks"] == []
    colleague.user.is_active = True
    colleague.user.save()
    colleague.browser.post(f"/{project}/members/colleague/remove/")
    owner.call("put", f"{project}/members/colleague")
    assert not sees(owner, tracks[0], job)
    colleague.call("post", f"{project}/add", {"tracks": tracks})
    delete_user(owner.user)
    assert len(colleague.call("get", "attributes")) == 2 and colleague.call("get", "projects") == []


def test_a_result_does_not_give_away_inputs_that_are_not_shared(owner, colleague, project, tracks):
    job = owner.analyse("correlate", tracks=tracks)
    owner.call("post", f"{project}/add", {"tracks": tracks[:1], "results": [job.id]})

    def files_in(response):
        return set(zipfile.ZipFile(io.BytesIO(body_of(response))).namelist())

    by_link = files_in(Person().browser.get(owner.share(job) + "result.zip"))
    whole = files_in(owner.ask("get", f"jobs/{job.id}/result.zip"))
    assert by_link < whole

    def is_revealed():
        page = colleague.browser.get(f"/jobs/{job.id}/").text
        held = files_in(colleague.ask("get", f"jobs/{job.id}/result.zip"))
        assert held == files_in(colleague.browser.get(f"/jobs/{job.id}/result.zip")) and held in (whole, by_link)
        assert "/shared/" not in page
        answers = {
            held == whole,
            "without its inputs' values" not in page,
            colleague.ask("get", f"jobs/{job.id}/tables/differences.tsv").status_code == 200,
            colleague.browser.get(f"/new/correlate/?from={job.id}").status_code == 200,
            colleague.browser.post(f"/jobs/{job.id}/follow-up/").status_code != 404,
        }
        assert len(answers) == 1
        return answers.pop()

    assert not is_revealed()
    owner.call("post", f"{project}/add", {"results": [job.id], "inputs": True})
    assert is_revealed()
    # The result holds the earlier reading, which may have been of another column.
    owner.call("post", f"attributes/{tracks[1]}/read", {"average": 5})
    work()
    assert not is_revealed()


def test_a_colleague_cannot_pass_on_what_is_shared_with_them(owner, colleague, other, project, tracks):
    owner.call("post", f"{project}/add", {"tracks": tracks})
    second = "projects/" + colleague.call("post", "projects", {"name": "Liver"})["id"]
    colleague.call("put", f"{second}/members/someone-else")
    assert "Only your own" in colleague.ask("post", f"{second}/add", {"tracks": tracks}).json()["error"]
    assert "project's owner" in colleague.ask("post", f"{project}/remove", {"tracks": tracks}).json()["error"]
    copy = colleague.call("post", "attributes/compute", {"name": "copy", "tracks": tracks, "formula": "first"})["id"]
    work()
    job = colleague.analyse("correlate", tracks=[copy, tracks[1]])
    colleague.call("post", f"{second}/add", {"results": [job.id], "inputs": True})
    assert colleague.call("get", second)["tracks"] == [copy]
    assert other.call("get", second)["tracks"] == other.call("get", "attributes") == []
    assert other.ask("get", f"jobs/{job.id}/tables/differences.tsv").status_code == 404
    assert "other users" in colleague.ask("post", f"jobs/{job.id}/share", {"values": True}).json()["error"]
    assert colleague.ask("patch", f"attributes/{copy}", {"offered": True}).status_code == 400


def test_models_and_tracks_of_a_colleague_s_result_stay_borrowed(owner, colleague, project, tmp_path):
    params = owner.demo("segment", tmp_path) | {"model": "discrete", "chromosomes": ["chr1"]}
    job = owner.analyse("segment", **params)
    owner.call("post", f"{project}/add", {"tracks": [params["signal"]], "results": [job.id]})
    save = f"jobs/{job.id}/tracks/{next(iter(job.result().report['tracks']))}/save"
    applying = {"signal": params["signal"], "trained": str(job.id)}
    assert [colleague.ask("post", *call).status_code for call in ([save], ["analyses/segment", applying])] == [400] * 2
    applied = owner.analyse("segment", **applying)
    assert not applied.reveals_to(colleague.user)
    owner.call("post", f"{project}/add", {"results": [job.id], "inputs": True})
    assert applied.reveals_to(colleague.user)
    saved = colleague.call("post", save)["id"]
    assert colleague.ask("patch", f"attributes/{saved}", {"offered": True}).status_code == 400
    theirs = Job.objects.get(pk=colleague.call("post", "analyses/segment", applying)["id"])
    assert theirs.inputs[str(job.id)]["borrowed"]


def test_a_colleague_is_not_told_what_an_unshared_parent_used_or_why_a_job_failed(owner, colleague, project, tracks):
    owner.call("patch", f"attributes/{tracks[1]}", {"name": "donor 17"})
    parent = owner.call("post", "analyses/correlate?title=Secret", {"tracks": tracks})["id"]
    again = {"tracks": [tracks[0], f"{tracks[0]}::name=b"], "chromosomes": ["chr9"]}
    job = owner.call("post", f"analyses/correlate?parent={parent}&project={project[9:]}&title=Open", again)["id"]
    owner.call("post", f"jobs/{parent}/cancel")
    work()
    addresses = (f"/jobs/{job}/", "/jobs/", f"/{project}/")
    for person, expected in ((owner, True), (colleague, False)):
        texts = [person.browser.get(path).text for path in addresses] + [person.ask("get", f"jobs/{job}").text]
        assert {("donor 17" in text, "chr9" in text) for text in texts} == {(expected, expected)}
    assert parent not in colleague.ask("get", f"jobs/{job}").text


def test_a_form_opened_from_a_project_lists_its_tracks_first_and_adds_the_result(owner, other, project, tracks):
    owner.call("post", f"{project}/add", {"tracks": tracks[1:]})
    form = f"/new/correlate/?project={project[9:]}"
    page = owner.browser.get(form).text
    assert page.index(tracks[1]) < page.index(tracks[0]) and "Liver" not in other.browser.get(form).text
    made = owner.submit(form, tracks=tracks).url.split("/")[2]
    owner.submit(f"/new/correlate/?from={made}", project="")
    assert owner.call("get", project)["results"] == [made] and len(owner.call("get", "jobs")) == 2


def test_mistakes_are_explained(owner, project):
    assert "already have" in owner.browser.post("/projects/", {"name": " Liver "}).text
    assert "a name" in owner.ask("patch", project, {"name": " "}).json()["error"]
    assert "Nobody here signs in as" in owner.browser.post(f"/{project}/members/", {"username": "nobody"}).text
    assert "yours already" in owner.ask("put", f"{project}/members/the-owner").json()["error"]
    elsewhere = {"project": project[9:], "next": "//example.org/"}
    assert owner.browser.post("/projects/place/", elsewhere).url == f"/{project}/"


def test_every_track_of_an_upload_joins_the_chosen_project(owner, colleague, other, project, tmp_path):
    (table := tmp_path / "counts.tsv").write_text("chrom\tstart\tend\tone\ttwo\nchr1\t0\t9\t1\t2\nchr1\t9\t20\t3\t5\n")
    for person, status in ((other, 400), (owner, 302)):
        with table.open("rb") as file:
            sent = {"file": file, "column": "*", "project": project.removeprefix("projects/")}
            assert person.browser.post("/library/upload/", sent).status_code == status
    work()
    assert {track["name"] for track in colleague.call("get", "attributes")} == {"one", "two"}
    assert not other.call("get", "attributes")


def test_the_owner_is_told_that_colleagues_see_only_part_of_a_result(owner, colleague, project, tracks):
    job = owner.analyse("correlate", tracks=tracks)
    owner.call("post", f"{project}/add", {"results": [str(job.id)]})
    address = job.get_absolute_url()
    assert "only part of it" not in colleague.browser.get(address).text
    page = owner.browser.get(address).text
    assert "only part of it" in page
    owner.browser.post(reverse("place"), fields_of(page, reverse("place")) | {"inputs": ""})
    assert "only part of it" not in owner.browser.get(address).text and job.reveals_to(colleague.user)


def test_one_column_of_a_table_is_shared_without_the_others(owner, colleague, project, tmp_path):
    (path := tmp_path / "a.csv").write_text("chrom,start,end,liver,brain\nchr1,0,10,1,2\nchr1,10,20,3,5\n")
    liver, whole = (owner.upload(path, column=column)["id"] for column in ("liver", "none"))
    owner.call("post", f"{project}/add", {"tracks": [liver, whole]})

    def columns(person, track):
        pins = Pins(person.user)
        pins.attribute(track, "regions")
        return Pinned(settings.DATA.root, pins.inputs).attribute(track).regions().columns

    assert "brain" in columns(owner, liver) and "brain" in columns(colleague, whole)
    assert columns(colleague, liver) == ["chrom", "start", "end", "value"]
    assert colleague.analyse("profile", tracks=[liver], regions=[liver]).status == "done"


def test_a_result_does_not_show_a_colleague_the_columns_that_its_regions_came_with(owner, colleague, project, tmp_path):
    (path := tmp_path / "a.csv").write_text("chrom,start,end,liver,brain\nchr1,0,10,1,2\nchr1,10,20,3,5\n")
    liver, whole = (owner.upload(path, column=column)["id"] for column in ("liver", "none"))
    owner.call("post", f"{project}/add", {"tracks": [liver, whole]})
    assert not owner.analyse("profile", tracks=[liver], regions=[liver]).reveals_to(colleague.user)
    assert owner.analyse("profile", tracks=[liver], regions=[whole]).reveals_to(colleague.user)
    assert colleague.analyse("profile", tracks=[liver], regions=[liver]).reveals_to(owner.user)


def test_a_peak_files_chosen_column_is_shared_without_its_others(owner, colleague, project, tmp_path):
    path = write_rows(tmp_path / "a.narrowPeak", [("chr1", 100, 400, "a", 9, ".", 5.5, 7.5, 6.5, 150)])
    track = owner.upload(path, column="pValue")["id"]
    owner.call("post", f"{project}/add", {"tracks": [track]})
    pins = Pins(colleague.user)
    pins.attribute(track, "regions")
    (row,) = Pinned(settings.DATA.root, pins.inputs).attribute(track).regions().cast(str).rows()
    assert {"7.5", "150"} <= set(row) and not {"5.5", "6.5"} & set(row)


def test_a_shared_projects_default_features_are_its_own(owner, project, tmp_path):
    world = World(0, 3, 20_000_000)
    paths = [write_rows(tmp_path / f"{name}.bed", world.frame(world.scattered(200))) for name in ("a", "ours", "mine")]
    regions, ours, _ = (owner.upload(path, genome="hg19")["id"] for path in paths)
    owner.call("post", f"{project}/add", {"tracks": [regions, ours]})
    owner.submit("/new/characterize/", regions=regions, project=project[9:])
    assert Job.objects.get(kind="characterize").result().parameters["features"] == ["ours"]


def test_a_link_without_values_names_neither_the_sample_nor_a_renamed_tracks_file(owner, files):
    first = owner.upload(files[0].rename(files[0].with_name("donor_4711.bedGraph")), sample="donor_4712")["id"]
    owner.call("patch", f"attributes/{first}", {"name": "Tumour"})
    job = owner.analyse("correlate", tracks=[first, owner.upload(files[1])["id"]])
    assert "donor_4711" in owner.ask("get", f"jobs/{job.id}/report.json").text
    link, visitor = owner.share(job), Person().browser
    shown = visitor.get(link).text + body_of(visitor.get(link + "report.json")).decode()
    assert "Tumour" in shown and "donor_471" not in shown
