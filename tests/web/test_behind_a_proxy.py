"""Uploads, sign-in and share links through nginx with HTTPS, on PostgreSQL and Redis, mostly in Chromium."""

import hashlib
import os
import re
import socket
import ssl
from contextlib import closing

import psycopg2
import pytest
import requests
from playwright.sync_api import expect
from requests.adapters import HTTPAdapter

from tests.support.browser import drawn
from tests.support.services import Nginx, Site, free_port, status_on, until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("real")]

PART = 2**23
PASSWORD = "a long pass phrase"
PATIENT = {"timeout": 120_000}


@pytest.fixture(scope="module")
def lab(tmp_path_factory, postgres, redis):
    folder, port = tmp_path_factory.mktemp("proxied"), free_port()
    (folder / "storage").mkdir()
    with closing(psycopg2.connect(postgres.url)) as connection:
        connection.autocommit = True
        connection.cursor().execute("CREATE DATABASE proxied")
    site = Site(
        folder,
        "--no-worker",
        DATABASE_URL=postgres.url.removesuffix("postgres") + "proxied",
        REDIS_URL=redis.url[:-1] + "1",
        EPIGRAPH_URL=f"https://127.0.0.1:{port}",
        EPIGRAPH_FOLDERS=f"Runs={folder / 'storage'}",
        EPIGRAPH_UPLOAD_GB="0.05",
        EPIGRAPH_WORKER_SLOTS="1",
    )
    try:
        site.add_worker()
        nginx = Nginx(folder, port, site.port)
        site.url, site.session.verify = f"https://127.0.0.1:{port}", nginx.certificate
        yield site
        nginx.stop()
    finally:
        site.close()


@pytest.fixture
def tab(lab, browser):
    """The owner's upload page. Requests are meant to fail here, so only a script's errors fail the test."""
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(120_000)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(lab.link)
        page.goto(f"{lab.url}/library/upload/")
        yield page
    assert not errors


def track(path, size=0):
    """A bedGraph whose bytes are all its own, with comments up to a size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"chr1\t{i * 100}\t{i * 100 + 100}\t{i * i % 17 + i % len(path.name)}\n" for i in range(500))
    path.write_text(f"# {path}\n" + rows + "".join(f"# {i} {path.name} {'x' * 1000}\n" for i in range(size // 1000)))
    return path


def choose(tab, *paths):
    tab.locator("#upload [type=file]").set_input_files(paths)


def press_upload(tab):
    tab.locator("#send").click()


def drafts(lab):
    return sorted(path.stat().st_size for path in (lab.data / "tmp").glob("tmpparts*"))


def hold_after_the_first_part(tab, lab):
    """Presses Upload, and lets no later part through."""
    tab.route(re.compile(r"/parts/\w+/[1-9]"), lambda route: route.abort())
    press_upload(tab)
    expect(tab.get_by_text("cannot be reached")).to_be_visible(**PATIENT)
    assert drafts(lab)[-1] == PART


def offsets_sent(tab):
    sent = []
    tab.on("request", lambda request: request.method == "PUT" and sent.append(int(request.url.rpartition("/")[2])))
    return sent


def arrived_once(lab, path, name=None):
    (found,) = [each for each in lab.call("GET", "attributes") if each["name"] == (name or path.stem)]
    assert lab.done(f"attributes/{found['id']}")["rows"] == 500
    assert [file.read_bytes() for file in (lab.data / "uploads").iterdir()].count(path.read_bytes()) == 1
    return lab.call("GET", f"attributes/{found['id']}")


def left_the_page(tab):
    tab.wait_for_url(lambda url: "/upload/" not in url)


def test_an_upload_outlasts_a_cut_connection_a_restart_and_an_ended_session(lab, tab, tmp_path):
    choose(tab, path := track(tmp_path / "patient.bedGraph", PART))
    hold_after_the_first_part(tab, lab)
    sent = offsets_sent(tab)
    lab.kill()
    with tab.expect_response(lambda response: response.status == 502):
        tab.unroute_all()
    tab.context.clear_cookies()
    lab.start()
    expect(tab.get_by_text("You have been signed out")).to_be_visible(**PATIENT)
    expect(tab.get_by_text("cannot be reached")).to_be_hidden()
    tab.context.new_page().goto(lab.link)
    left_the_page(tab)
    arrived_once(lab, path)
    assert set(sent) == {PART} and not drafts(lab)


def test_leaving_warns_and_a_reload_recalls_the_whole_batch(lab, tab, tmp_path):
    paths = [track(tmp_path / "a large one.bedGraph", PART), track(tmp_path / 'the "small" one.bedGraph')]
    choose(tab, *paths)
    tab.get_by_label("Genome", exact=True).select_option("mm10")
    tab.locator(".entry summary").last.click()
    tab.locator(".entry [name=gaps]").last.select_option("zero")
    expect(tab.locator(".entry").last).to_contain_text('the "small" one:', **PATIENT)
    hold_after_the_first_part(tab, lab)
    warnings = []
    tab.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    tab.reload()
    tab.unroute_all()
    assert warnings == ["beforeunload"]
    expect(tab.locator(".entry [data-status]")).to_contain_text(["8.0 MB of 8.2 MB arrived", "before this file's turn"])
    sent = offsets_sent(tab)
    choose(tab, *paths)
    expect(tab.locator(".entry")).to_have_count(2)
    press_upload(tab)
    left_the_page(tab)
    assert sent == [PART, 0] and warnings == ["beforeunload"]
    _, small = (arrived_once(lab, path) for path in paths)
    assert (small["genome"], small["gaps"]) == ("mm10", "zero")


def test_a_folder_goes_into_a_project_and_its_sample_sheet_is_applied(lab, tab, tmp_path):
    project = lab.call("POST", "projects", json={"name": "Brain"})["id"]
    path = track(tmp_path / "run" / "signals" / "lane3.bedGraph")
    (tmp_path / "run" / "a sheet.csv").write_text("sample,file,mark\ncortex,signals/lane3.bedGraph,CTCF\n")
    (tmp_path / "run" / "sites.csv").write_text("chrom,start,end,sample\nchr1,5,50,cortex\n")
    tab.goto(f"{lab.url}/library/upload/?project={project}")
    tab.locator("#folder-chooser").set_input_files(tmp_path / "run")
    expect(tab.locator(".entry").first).to_contain_text("This is a sample sheet", **PATIENT)
    press_upload(tab)
    left_the_page(tab)
    assert arrived_once(lab, path, "cortex")["fields"]["mark"] == "CTCF" and not drafts(lab)
    tab.goto(f"{lab.url}/projects/{project}/")
    expect(tab.locator("td.name a")).to_have_text(["cortex", "sites"])


def test_a_file_that_changed_since_it_was_interrupted_is_not_spliced(lab, tab, tmp_path):
    choose(tab, path := track(tmp_path / "edited.bedGraph", PART))
    hold_after_the_first_part(tab, lab)
    tab.reload()
    tab.unroute_all()
    before = path.stat()
    path.write_text(path.read_text().replace("\t0\n", "\t9\n"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    choose(tab, path)
    press_upload(tab)
    expect(tab.locator(".entry .problem")).to_contain_text("another checksum", **PATIENT)
    press_upload(tab)
    left_the_page(tab)
    arrived_once(lab, path)


def test_remove_cancels_and_what_does_not_fit_is_refused_before_it_is_sent(lab, tab, tmp_path):
    with (huge := tmp_path / "huge.bedGraph").open("wb") as file:
        file.truncate(2**26)
    kept = track(tmp_path / "kept.bedGraph")
    choose(tab, track(tmp_path / "cancelled.bedGraph", PART), huge, kept, track(tmp_path / "waiting.bedGraph"))
    expect(tab.locator(".entry", has_text="huge")).to_contain_text("It has 64.0 MB, and there is room for 51.2 MB")
    sent = offsets_sent(tab)
    hold_after_the_first_part(tab, lab)
    expect(tab.locator(".entry", has_text="huge")).to_contain_text("larger than this server takes")
    for name in ("waiting.bed", "cancelled.bed"):
        tab.locator(".entry", has_text=name).get_by_role("button", name="Remove").click()
    expect(tab.get_by_text("The other files have arrived")).to_be_visible(**PATIENT)
    expect(tab.get_by_text("cannot be reached")).to_be_hidden()
    until(lambda: not drafts(lab))
    arrived_once(lab, kept)
    assert sent.count(0) == 2
    assert not {"cancelled", "waiting", "huge"} & {each["name"] for each in lab.call("GET", "attributes")}


def test_a_double_click_a_lost_answer_and_a_second_try_make_one_track(lab, tab, tmp_path):
    def lose_the_last_answer(route):
        if "crc32" not in route.request.post_data or lost:
            return route.continue_()
        lost.append(route.fetch().json())
        return route.abort()

    lost, sent = [], offsets_sent(tab)
    tab.route("**/parts/", lose_the_last_answer)
    choose(tab, path := track(tmp_path / "once.bedGraph"))
    tab.locator("#send").dblclick()
    left_the_page(tab)
    assert tab.url == lab.url + lost[0]["url"]
    tab.goto(f"{lab.url}/library/upload/")
    choose(tab, path)
    press_upload(tab)
    expect(tab.get_by_text("in your library already")).to_be_visible(**PATIENT)
    arrived_once(lab, path)
    assert sent == [0] and not drafts(lab)


def test_a_dropped_folder_gives_its_files_and_a_new_genome_keeps_them(lab, tab, tmp_path):
    paths = [track(tmp_path / "run" / name / "signal.bedGraph", size) for name, size in (("one", 0), ("two", 1000))]
    for name in (".DS_Store", "one/reads.bam.bai"):
        (tmp_path / "run" / name).write_text("no track")
    for name in ("README", "one/protocol.txt"):
        (tmp_path / "run" / name).write_text("The cells were fixed for 10 minutes.\n")
    mouse, dragged = tab.context.new_cdp_session(tab), {"items": [], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        data = dragged | {"files": [str(tmp_path / "run")]}
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 300, "data": data})
    expect(tab.locator(".entry h2")).to_have_text(["run/one/signal.bedGraph", "run/two/signal.bedGraph"])
    expect(tab.get_by_text("Left out 2 hidden or index files")).to_contain_text("run/one/protocol.txt, run/README.")
    tab.locator("#folder-chooser").set_input_files(tmp_path / "run")
    (sizes := tmp_path / 'my "fly".sizes').write_text("chr1\t60000\n")
    tab.get_by_text("My genome is not listed").click()
    tab.locator("#genome [type=file]").set_input_files(sizes)
    tab.get_by_role("button", name="Add this genome").dblclick()
    expect(tab.get_by_text('my "fly".sizes is now the chosen genome')).to_be_visible(**PATIENT)
    tab.get_by_role("button", name="Upload 2 files").click()
    left_the_page(tab)
    for path in paths:
        assert "fly" in arrived_once(lab, path, f"{path.parent.name}_signal")["genome"]
    tab.goto(f"{lab.url}/library/upload/")
    expect(tab.locator("option", has_text="fly")).to_have_count(1)


def test_files_of_the_labs_folders_become_a_result_that_a_link_shares(lab, tab, browser):
    for name in ("liver", "kidney"):
        track(lab.folder / "storage" / "May" / f"{name}.bedGraph")
    tab.get_by_role("link", name="add them from the lab's folders").click()
    tab.get_by_role("link", name="May/").click()
    tab.get_by_label("Genome", exact=True).select_option("hg19")
    tab.get_by_label("Tick all that are shown").check()
    tab.get_by_role("button", name="Add the ticked files").click()
    expect(tab.get_by_text("Added 2 files")).to_be_visible()
    ids = [each["id"] for each in lab.call("GET", "attributes") if each["name"] in ("liver", "kidney")]
    job = lab.analyse("correlate", tracks=[lab.done(f"attributes/{id}")["id"] for id in ids])["id"]
    link = lab.call("POST", f"jobs/{job}/share", json={"values": True})["url"]
    assert link.startswith(lab.url)
    with browser.new_context(ignore_https_errors=True) as context:
        (reader := context.new_page()).set_default_timeout(120_000)
        assert "max-age" in reader.goto(link).headers["strict-transport-security"]
        drawn(reader)
        with reader.expect_download() as download:
            reader.get_by_role("button", name="PDF").first.click()
        assert download.value.path().read_bytes().startswith(b"%PDF")
        part = context.request.get(link + "tracks/i0.bw", headers={"Range": "bytes=0-3"})
        assert (part.status, part.body()) == (206, bytes.fromhex("26fc8f88"))
        lab.call("DELETE", f"jobs/{job}/share")
        assert reader.goto(link).status == 404


class From(HTTPAdapter):
    def __init__(self, address):
        super().__init__()
        self.init_poolmanager(1, 1, source_address=(address, 0))


def sign_in(lab, address, password, **headers):
    with requests.Session() as visitor:
        visitor.trust_env, visitor.verify = False, lab.session.verify
        visitor.mount("https://", From(address))
        token = visitor.get(f"{lab.url}/sign-in/").cookies["csrftoken"]
        form = {"username": "colleague", "password": password, "csrfmiddlewaretoken": token}
        headers["Origin"] = lab.url
        return visitor.post(f"{lab.url}/sign-in/", form, headers=headers, allow_redirects=False).status_code


def test_wrong_passwords_pause_only_their_sender_and_a_reset_lifts_the_pause(lab, tab):
    def set_password():
        for field in ("password1", "password2"):
            tab.locator(f"[name={field}]").fill(PASSWORD)
        with tab.expect_navigation():
            tab.locator("[name=password2]").press("Enter")

    tab.goto(f"{lab.url}/admin/auth/user/add/")
    tab.locator("[name=username]").fill("colleague")
    set_password()
    profile = tab.url
    guesses = [sign_in(lab, "127.0.0.2", "a guess", **{"X-Forwarded-For": f"127.0.1.{n}"}) for n in range(5)]
    assert guesses == [200] * 4 + [429]
    assert (sign_in(lab, "127.0.0.3", PASSWORD), sign_in(lab, "127.0.0.2", PASSWORD)) == (302, 429)
    tab.goto(profile.replace("/change/", "/password/"))
    set_password()
    assert sign_in(lab, "127.0.0.2", PASSWORD) == 302

    tab.context.clear_cookies()
    tab.goto(f"{lab.url}/account/")
    tab.get_by_label("Username").fill("colleague")
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Account: colleague")
    assert all(cookie["secure"] for cookie in tab.context.cookies())


def test_a_stranger_is_refused_before_the_body_and_the_api_uploads(lab, tmp_path):
    secure = ssl.create_default_context(cafile=lab.session.verify)
    plain = socket.create_connection(("127.0.0.1", int(lab.url.rpartition(":")[2])), 120)
    with secure.wrap_socket(plain, server_hostname="127.0.0.1") as connection:
        connection.sendall(b"POST /api/attributes HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 50000000\r\n\r\n-")
        assert status_on(connection) == 401
    lab.send(path := track(tmp_path / 'by "API".bedGraph', 2 * 2**20))
    about = {"file": path.name, "size": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    assert arrived_once(lab, path)["id"] == lab.call("POST", "uploads", json=about)["id"]
