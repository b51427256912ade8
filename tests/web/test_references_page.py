"""References on the site: who installs them, what forms preselect, and what links show of them."""

import io
import shutil
import zipfile

import pytest

from attributes.references.download import MIRROR
from epigraph_web.jobs.models import Job
from tests.support.mirror import gene, packed, write_mirror
from tests.support.people import body_of, fields_of, work
from tests.support.running import crawl, write_rows

PAGE = "/library/references/"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv(MIRROR, str(tmp_path / "mirror"))
    return write_mirror(tmp_path / "mirror")


def install(person):
    person.browser.post(PAGE + "install/", {"assembly": "hg19"})
    work()
    return {each["role"]: each["sha256"] for each in person.call("get", "references")}


def make_administrator(person):
    person.user.is_staff = True
    person.user.save()


@pytest.mark.slow
def test_one_click_installs_and_only_an_administrator_updates(owner, other, tracks, mirror):
    assert "Download genes and blacklist for hg19" in owner.browser.get("/library/").text
    assert owner.call("get", "references") == [], "nothing is downloaded unasked"
    assert len(first := install(owner)) == 5 and "Download genes" not in owner.browser.get("/library/").text
    assert "@genes" in (page := other.browser.get(PAGE).text) and str(mirror) not in page
    job = owner.analyse("correlate", tracks=tracks)
    (mirror / "hg19/ncbiRefSeqSelect.txt.gz").write_bytes(packed([gene("NEWER", "+", (0, 0), (100, 900))]))
    assert install(other) == first
    make_administrator(other)
    assert install(other)["genes"] != first["genes"]
    assert "REVERSE1" in owner.browser.get(f"/jobs/{job.id}/?locus=chr1:1-40000").text, "a result keeps its version"
    failed = owner.call("post", "references", {"assembly": "mm10"})["id"]
    work()
    assert "The mirror has no mm10/" in owner.call("get", f"jobs/{failed}")["error"]


@pytest.mark.slow
def test_forms_preselect_the_blacklist_where_it_can_be_seen(owner, tracks, files, mirror):
    assert "not installed" in owner.ask("post", "analyses/correlate", {"tracks": tracks, "exclude": "@blacklist"}).text
    install(owner)
    form = owner.browser.get("/new/correlate/").text
    assert '<option value="@blacklist" selected>' in form.partition("<summary>Advanced")[0]

    def run(**changes):
        owner.submit("/new/correlate/", **changes)
        return Job.objects.filter(kind="correlate").first()

    masked, whole = run(tracks=tracks), run(tracks=tracks, exclude="")
    assert [job.result().table("pairs").collect()["n"][0] for job in (masked, whole)] == [380, 400]
    assert "Left out: hg19 blacklist" in owner.browser.get(f"/jobs/{masked.id}/?locus=chr1:1-40000").text
    assert "Blacklist (not left out)" in owner.browser.get(f"/jobs/{whole.id}/?locus=chr1:1-40000").text
    assert fields_of(owner.browser.get(f"/new/correlate/?from={whole.id}").text)["exclude"] == [""]
    mouse = run(tracks=[owner.upload(path, genome="mm10")["id"] for path in files])
    assert mouse.status == "done" and "No blacklist is installed" in owner.browser.get(f"/jobs/{mouse.id}/").text


@pytest.mark.slow
def test_a_link_shows_public_genes_but_not_registered_ones(owner, stranger, tracks, mirror, tmp_path):
    def shown(link):
        archive = zipfile.ZipFile(io.BytesIO(body_of(stranger.browser.get(link + "result.zip"))))
        pages = [stranger.browser.get(link + query).text for query in ("", "?locus=chr1:1-40000", "?locus=SEC")]
        return [
            archive.read("extreme_windows.tsv").decode(),
            *pages,
            *(str(archive.read(n)) for n in archive.namelist()),
        ]

    def share():
        return owner.share(owner.analyse("correlate", tracks=tracks, window_sizes=[2000]))

    install(owner)
    table, first, locus, *_ = shown(link := share())
    assert all("FORWARD1" in text for text in (table, first, locus)) and "tss_distance" in table
    pages = dict(crawl(lambda address: body_of(stranger.browser.get(link + address)).decode()))
    lists = [text.split() for address, text in pages.items() if "download=genes" in address]
    assert lists and all(sorted(genes) == ["FORWARD1", "REVERSE1"] for genes in lists)

    own = write_rows(tmp_path / "own.bed", [("chr1", 5_000, 9_000, "SECRET", 0, "+")])
    make_administrator(owner)
    with own.open("rb") as file:
        owner.browser.post(PAGE + "register/", {"genome": "hg19", "role": "genes", "file": file})
    work()
    assert not any("SECRET" in text for each in (link, share()) for text in shown(each))
    assert "SECRET" in owner.browser.get(Job.objects.filter(kind="correlate").first().get_absolute_url()).text


def test_the_library_has_a_locus_view_of_what_the_reader_may_see(owner, other, stranger, tracks, files, mirror):
    install(owner)
    opened = owner.browser.get("/library/locus/", {"track": tracks}, follow=True)
    assert opened.redirect_chain[0][0].endswith(f"show={tracks[0]}%2C{tracks[1]}%2Cislands%2Cgenes")
    by_gene = f"/library/locus/?show={tracks[1]},genes&locus=forward1"
    assert "chr1:7,501-20,500" in owner.browser.get(by_gene).text
    values = body_of(owner.browser.get(by_gene + "&at=10001&table=values_at_one_position&download=tsv")).decode()
    assert float(values.splitlines()[1].split("\t")[1]) == float(files[1].read_text().splitlines()[100].split()[3])
    assert other.browser.get(by_gene).status_code == 400

    extra, mouse = (owner.upload(files[0], genome=genome, name=f"in_{genome}")["id"] for genome in ("hg19", "mm10"))
    theirs = other.upload(files[0], genome="hg19", name="theirs")["id"]
    job = owner.analyse("correlate", tracks=tracks)
    query = f"?locus=chr1:1-5000&show=i0,{extra},{mouse},{theirs}"
    page = owner.browser.get(job.get_absolute_url() + query).text
    assert (
        "Label for in_hg19" in page and "Not shown: 2 tracks" in page and "in_mm10" not in page and "theirs" not in page
    )
    link = owner.share(job, values=True)
    assert all("in_hg19" not in person.browser.get(link + query).text for person in (owner, stranger))


@pytest.mark.slow
def test_a_result_still_opens_and_downloads_if_the_references_are_lost(owner, tracks, mirror, folder):
    install(owner)
    url = owner.analyse("correlate", tracks=tracks, window_sizes=[2000]).get_absolute_url()
    shutil.rmtree(folder / "references/hg19")
    assert "FORWARD1" in owner.browser.get(url + "?a=0&b=1").text
    archive = zipfile.ZipFile(io.BytesIO(body_of(owner.browser.get(url + "result.zip"))))
    assert b"FORWARD1" in archive.read("extreme_windows.genes.txt") and archive.read("report.html")
    assert "Restore its references" in owner.browser.get(url + "?locus=chr1").text
