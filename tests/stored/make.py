"""Write tests/stored/VERSION.tar.xz: a data folder with a result of every kind and a project, and its answers."""

import hashlib
import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from attributes.validation import validated
from tests.support.running import with_ids
from tests.support.services import Site

LINES = 3000


def thin(path):
    """Keep runs of lines from all over a long signal, so that the folder stays small."""
    lines = path.read_text().splitlines(keepends=True)
    if path.suffix == ".bedGraph":
        path.write_text(
            "".join(line for number, line in enumerate(lines) if number // 50 % -(-len(lines) // LINES) == 0)
        )


def fingerprint(site, path):
    response = site.ask("GET", path)
    assert response.ok, path
    return hashlib.sha256(response.content).hexdigest()[:16]


def with_reads(site):
    """The ids of a small library of spliced reads, and of a methylome."""
    reads = "".join(f"r{n}\t0\tchr1\t{40 * n + 1}\t60\t20M{n + 1}N20M\t*\t0\t0\t*\t*\n" for n in range(20))
    (sam := site.folder / "reads.sam").write_text("@SQ\tSN:chr1\tLN:1000\n" + reads)
    (cov := site.folder / "sites.cov").write_text("chr1\t5\t5\t75\t3\t1\nchr1\t9\t9\t0\t0\t6\n")
    return [one for path in (sam, cov) for one in site.upload_all(path, **{"field.condition": "WT"})]


def counts_of(site, attribute):
    job = site.call("POST", f"attributes/{attribute}/extract", json={"counts": True, "bin_size": 100})["id"]
    return fingerprint(site, f"jobs/{job}/files/{site.done(f'jobs/{job}')['summary']['file']}")


def project_of(site, project):
    state = site.call("GET", f"projects/{project}")
    notes = {job: site.call("GET", f"jobs/{job}")["notes"] for job in state["results"]}
    return state | {"url": None, "tracks": sorted(state["tracks"]), "results": notes}


def shared_project(site, job):
    """The id of a project that holds this job, with notes, and its inputs, and is shared with a second user."""
    manage = [sys.executable, Path(__file__).parents[2] / "manage.py", "shell", "-c"]
    subprocess.run([*manage, "User.objects.create_user('colleague')"], env=site.environment, check=True)
    project = site.call("POST", "projects", json={"name": "Stored", "description": "Simulated tracks."})["id"]
    site.call("PATCH", f"jobs/{job}", json={"notes": "Look at chr1 again."})
    site.call("POST", f"projects/{project}/add", json={"results": [job], "inputs": True})
    site.call("PUT", f"projects/{project}/members/colleague")
    return project


def fill(site):
    jobs = {}
    for name, kind in all_kinds().items():
        demo, values = write_demo(kind, site.folder)
        for file in demo.files:
            thin(site.folder / file)
        params = with_ids(validated(kind.params, values), site.send(values["genome"], "genomes"), site.upload_all)
        job = site.analyse(name, **params)["id"]
        jobs[job] = site.call("POST", f"jobs/{job}/share", json={"values": True})["url"].removeprefix(site.url)
    counted, project = with_reads(site), shared_project(site, next(iter(jobs)))
    paths = [
        f"attributes/{one['id']}/values.bedGraph" for one in site.call("GET", "attributes") if one["kind"] != "sequence"
    ]
    for job in jobs:
        report = site.call("GET", f"jobs/{job}/report.json")
        paths += [f"jobs/{job}/tables/{name}.tsv" for name in report["tables"]]
        paths += [f"jobs/{job}/files/{name}" for name in report["files"]]
    return {
        "links": jobs,
        "projects": {project: project_of(site, project)},
        "counts": {one: counts_of(site, one) for one in counted},
        "downloads": {path: fingerprint(site, path) for path in paths},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        running = Site(folder)
        try:
            (running.data / "answers.json").write_text(json.dumps(fill(running)))
        finally:
            running.close()
        with closing(sqlite3.connect(running.data / "db.sqlite3", isolation_level=None)) as database:
            database.executescript("DELETE FROM accounts_token; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        with tarfile.open(
            Path(__file__).parent / f"{version('epigraph-regression')}.tar.xz", "w:xz", preset=9
        ) as archive:
            for name in ("answers.json", "db.sqlite3", "uploads", "store"):
                archive.add(running.data / name, name)
