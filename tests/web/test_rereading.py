"""Reading a file again changes what was asked for, and nothing else."""

from epigraph_web.library import actions
from epigraph_web.library.models import Entry
from tests.support.people import body_of, work
from tests.support.running import write_rows

TISSUES = "chrom,start,end,liver,brain\nchr1,0,10,1,2\nchr1,10,20,3,5\n"


def test_a_failed_reading_leaves_the_genome_as_it_was(owner, tmp_path):
    rows = [("chr1", 240_000_000 + i * 100, 240_000_100 + i * 100, i % 7) for i in range(50)]
    track = owner.upload(write_rows(tmp_path / "a.bedGraph", rows), genome="hg19")["id"]
    owner.submit(f"/library/{track}/", "read/", genome="mm10")
    assert owner.call("get", f"attributes/{track}")["status"] == "failed"
    provenance = owner.analyse("correlate", tracks=[track, track]).result().report["provenance"]
    assert provenance["genome"] == "hg19" and "--genome hg19" in provenance["command"]
    owner.submit(f"/library/{track}/", "read/")
    assert owner.call("get", f"attributes/{track}").items() >= {"status": "done", "genome": "hg19"}.items()


def test_the_name_the_sample_and_the_measure_stay(owner, tmp_path):
    (path := tmp_path / "dna.fa").write_text(">chr1\nACGTACGG\n")
    dna = owner.upload(path, sample="first", measure="repeats")["id"]
    owner.call("patch", f"attributes/{dna}", wanted := {"name": "CpG", "sample": "H1", "measure": "pattern:CG"})
    owner.submit(f"/library/{dna}/", "read/", genome="hg19")
    assert owner.call("get", f"attributes/{dna}").items() >= (wanted | {"genome": "hg19"}).items()
    owner.call("post", f"attributes/{dna}/read", {"genome": "hg38"})
    work()
    assert owner.call("get", f"attributes/{dna}").items() >= (wanted | {"genome": "hg38"}).items()
    assert owner.call("patch", f"attributes/{dna}", {"sample": None})["sample"] is None


def test_an_attribute_keeps_its_column_when_all_are_read(owner, tmp_path):
    (path := tmp_path / "a.csv").write_text(TISSUES)
    brain = owner.upload(path, column="brain", name="brain")["id"]
    for _ in range(2):
        owner.submit(f"/library/{brain}/", "read/", column="*")
        assert body_of(owner.ask("get", f"attributes/{brain}/values.bedGraph")) == b"chr1\t0\t10\t2\nchr1\t10\t20\t5\n"
        assert {one["name"]: one["id"] == brain for one in owner.call("get", "attributes")} == {
            "brain": True,
            "liver": False,
        }
        assert len(owner.call("get", "attributes")) == 2


def test_the_genome_outlives_its_sizes_file(owner, files, tmp_path):
    (sizes := tmp_path / "my.sizes").write_text("chr1\t50000\n")
    genome = owner.send(sizes, "genomes").json()["id"]
    track = owner.upload(files[0], genome=genome)["id"]
    assert owner.browser.post(f"/library/files/{genome}/delete/").status_code == 302
    for gaps in ("zero", "missing"):
        owner.submit(f"/library/{track}/", "read/", gaps=gaps)
        assert owner.call("get", f"attributes/{track}").items() >= {"gaps": gaps, "genome": "my.sizes"}.items()


def test_reading_again_as_before_keeps_coordinates_that_start_at_zero(owner, tmp_path):
    (path := tmp_path / "a.cov").write_text("chr1\t5\t6\t75\t3\t1\n")
    track = owner.upload(path, format="bismark", base=0)["id"]
    owner.browser.post(f"/library/{track}/read/", {"as_before": ""})
    work()
    assert owner.call("get", f"attributes/{track}")["status"] == "done"
    assert body_of(owner.ask("get", f"attributes/{track}/values.bedGraph")) == b"chr1\t5\t6\t75\n"


def test_a_cleared_sample_and_an_earlier_types_unit_are_gone_for_analyses_too(owner, tmp_path):
    path = write_rows(tmp_path / "levels.bedGraph", [("chr1", at, at + 1, at % 97) for at in range(0, 9000, 30)])
    entry = Entry.objects.get(pk=owner.upload(path, sample="WT", type="methylation", unit="percent")["id"])
    assert entry.opened().sample == "WT"
    actions.change(entry, actions.Changes(sample=None, type="signal"))
    assert entry.opened().sample is None and entry.reading == {"type": "signal", "genome": ""}


def test_an_edit_that_a_waiting_reading_would_undo_is_refused(owner, files):
    track = owner.send(files[0], sample="first").json()["id"]
    assert "is being read" in owner.ask("patch", f"attributes/{track}", {"sample": "second"}).json()["error"]
    owner.call("patch", f"attributes/{track}", {"gaps": "zero"})
    work()
    assert owner.call("patch", f"attributes/{track}", {"sample": "second"})["gaps"] == "zero"
