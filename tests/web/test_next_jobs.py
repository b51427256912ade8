"""Forms that start from an earlier job keep what it had, in plain sight."""

import shlex
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from epigraph_web.jobs.models import Job
from tests.support.people import fields_of, work
from tests.support.running import write_rows


def latest(kind):
    job = Job.objects.filter(kind=kind).first()
    assert job.status == "done", job.error
    return job


def test_a_round_of_answers_adds_to_the_earlier_labels(owner, tmp_path):
    params = owner.demo("segment", tmp_path)
    first = owner.analyse("segment", **params)
    suggestion = owner.analyse("suggest", signal=params["signal"], validated=params["labelled"], count=10)
    form = owner.follow_up(suggestion, "bring_back_the_answers")
    owner.submit(form)
    assert "holds none of the positives" in Job.objects.filter(kind="segment").first().error
    truth = pl.read_csv(
        tmp_path / "truth_tiling_active.bed", separator="\t", has_header=False, new_columns=["chrom", "first", "last"]
    )
    active = suggestion.result().table("suggested").collect().join(truth, "chrom")
    active = active.select("chrom", start=pl.max_horizontal("start", "first"), end=pl.min_horizontal("end", "last"))
    answers = owner.upload(write_rows(tmp_path / "answers.bed", active.filter(pl.col("start") < pl.col("end"))))["id"]
    owner.submit(form, positive=[*fields_of(owner.browser.get(form).text)["positive"], answers])
    before, after = first.summary, latest("segment").summary
    counts = [summary["labelled_active"] + summary["labelled_inactive"] for summary in (before, after)]
    assert counts[1] == counts[0] + 10 * 50 and after["labelled_active"] > before["labelled_active"]


def test_running_again_does_not_drop_a_deleted_input(owner, tracks, tmp_path):
    blacklist = owner.upload(write_rows(tmp_path / "blacklist.bed", [("chr1", 0, 900)]))["id"]
    third = owner.upload(shutil.copy(tmp_path / "first.bedGraph", tmp_path / "third.bedGraph"))["id"]
    job = owner.analyse("correlate", tracks=[*tracks, third], exclude=blacklist)
    for gone in (blacklist, third):
        owner.call("delete", f"attributes/{gone}")
    form = f"/new/correlate/?from={job.id}"
    assert "third.bedGraph is no longer available" in owner.submit(form).text
    assert "blacklist.bed is no longer available" in owner.submit(form, tracks=tracks).text
    assert owner.submit(form, tracks=tracks, exclude="").status_code == 302


def test_each_tab_s_form_has_its_own_model_and_no_training_mask(owner, tmp_path):
    params = owner.demo("segment", tmp_path)
    jobs = [
        owner.analyse("segment", **params, include=params["labelled"][0], chromosomes=[c], model="discrete")
        for c in ("chr1", "chr2")
    ]
    forms = [owner.follow_up(job, "another_track") for job in jobs]
    assert [fields_of(owner.browser.get(form).text)["trained"] for form in forms] == [[str(job.id)] for job in jobs]
    owner.submit(forms[0], signal=params["signal"])
    assert latest("segment").summary["observations"] == 36_000
    applied = latest("segment")
    owner.call("delete", f"jobs/{jobs[0].id}")
    assert "model.json is no longer available" in owner.submit(f"/new/segment/?from={applied.id}").text


def test_unticking_every_method_is_an_error(owner, tracks):
    answer = owner.submit("/new/regress/", target=tracks[0], features=tracks[1:], methods=[])
    assert answer.status_code == 400 and "tick at least one" in answer.text


def test_the_command_of_a_result_tells_namesakes_apart_and_takes_any_name(owner, files, cli, tmp_path, monkeypatch):
    (tmp_path / "2").mkdir()
    paths = [
        shutil.copy(file, tmp_path / folder / "-a.bedGraph") for file, folder in zip(files, ("", "2"), strict=True)
    ]
    names = ['K562, rep=1 "old"', "K562,2"]
    job = owner.analyse(
        "correlate", tracks=[owner.upload(path, name=n)["id"] for path, n in zip(paths, names, strict=True)]
    )
    monkeypatch.chdir(tmp_path)
    report = job.result().report
    assert cli(*shlex.split(report["provenance"]["command"])[1:]).startswith(report["headline"])


def test_a_model_outlives_its_result_while_a_waiting_job_needs_it(owner, folder, tmp_path):
    params = owner.demo("segment", tmp_path)
    teacher = owner.analyse("segment", **params)
    wanted = {"signal": params["signal"], "genome": params["genome"], "trained": str(teacher.id)}
    first, second = (owner.call("post", "analyses/segment", wanted)["id"] for _ in range(2))
    owner.call("delete", f"jobs/{teacher.id}")
    owner.call("delete", f"jobs/{first}")
    work()
    assert latest("segment").summary["observations"] == teacher.summary["observations"]
    assert [path.name for path in (folder / teacher.place).rglob("*") if path.is_file()] == ["model.json"]
    owner.call("delete", f"jobs/{second}")
    assert not (folder / teacher.place).exists()


@pytest.mark.slow
@pytest.mark.xdist_group("real")
def test_a_job_that_races_its_models_deletion_is_refused_or_runs(real_site, tmp_path):
    rows = [("chr1", at * 100, at * 100 + 100, at * 7 % 5 + 9 * (at // 100 % 2)) for at in range(2000)]
    signal = real_site.upload(write_rows(tmp_path / "raced.bedGraph", rows))
    marked = [("chr1", start, start + 10_000) for start in range(10_000, 200_000, 20_000)]
    labels = real_site.upload(write_rows(tmp_path / "raced.bed", marked))

    def after(seconds, *request, **settings):
        time.sleep(max(seconds, 0))
        return real_site.ask(*request, **settings)

    for lead in range(-12, 13, 2):
        teacher = real_site.analyse("segment", signal=signal, positive=[labels], labelled=["all"])["id"]
        with ThreadPoolExecutor() as pool:
            deleted = pool.submit(after, lead / 1000, "DELETE", f"jobs/{teacher}")
            sent = after(-lead / 1000, "POST", "analyses/segment", json={"signal": signal, "trained": teacher})
        assert deleted.result().ok
        if sent.ok:
            real_site.call("DELETE", f"jobs/{real_site.done('jobs/' + sent.json()['id'])['id']}")
        else:
            assert sent.status_code == 400 and "finished segment job" in sent.text
    for track in (signal, labels):
        real_site.call("DELETE", f"attributes/{track}")
