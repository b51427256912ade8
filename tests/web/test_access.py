"""Every route, as the owner, another user, the holder of a share link and a stranger."""

import re

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver

from analysis.engine.kind import all_kinds
from epigraph_web.accounts.models import Token
from epigraph_web.api import api
from tests.support.people import Person

# Who gets past the door: anyone, any signed-in user, the owner of the thing, whoever has the link, or nobody here.
PAGES = {
    "anyone": ["GET healthz", "GET sign-in/", "GET api/openapi.json", "GET admin/login/"],
    "users": [
        "GET ",
        "GET account/",
        "GET account/password/",
        "POST sign-out/",
        "GET library/",
        "GET library/upload/",
        "POST library/upload/parts/",
        "DELETE library/upload/parts/<key>/<int:offset>",
        "POST library/upload/sheet/",
        "POST library/preview/",
        "POST library/upload/note/",
        "GET library/picks/",
        "GET library/derive/",
        "GET library/samples/",
        "GET library/locus/",
        "POST library/figures",
        "GET library/references/",
        "POST library/references/install/",
        "POST library/files/",
        "GET new/<kind_name>/",
        "GET jobs/",
        "GET jobs/add/",
        "GET library/selected/",
        "GET projects/",
        "POST projects/place/",
    ],
    "owner": [
        "GET projects/<uuid:project_id>/",
        *(f"POST projects/<uuid:project_id>/{step}/" for step in ("edit", "delete", "members")),
        "POST projects/<uuid:project_id>/members/<username>/remove/",
        "POST account/tokens/<int:token_id>/revoke/",
        "POST library/files/<uuid:upload_id>/delete/",
        "GET library/<uuid:attribute_id>/",
        *(f"POST library/<uuid:attribute_id>/{step}/" for step in ("edit", "read", "keep", "export", "delete")),
        *(
            f"GET jobs/<uuid:job_id>/{part}"
            for part in ("", "progress/", "tables/<name>.tsv", "files/<name>", "report.html", "result.zip")
        ),
        *(
            f"GET jobs/<uuid:job_id>/preview/{part}"
            for part in ("", "tables/<name>.tsv", "files/<name>", "report.html", "result.zip")
        ),
        *(f"POST jobs/<uuid:job_id>/{step}/" for step in ("edit", "cancel", "delete", "share", "follow-up", "save")),
        "POST jobs/<uuid:job_id>/figures",
        "POST jobs/<uuid:job_id>/preview/figures",
    ],
    "link": [
        *(
            f"GET shared/<token>/{part}"
            for part in ("", "tables/<name>.tsv", "files/<name>", "report.html", "result.zip")
        ),
        "POST shared/<token>/figures",
    ],
    "nobody": [
        *("GET sign-in/<secret>/", "GET sign-up/", "GET admin/", "GET admin/auth/user/", "GET api/"),
        "POST library/references/register/",
        "GET library/folders/",  # None is named here. test_folders names some.
        # The link here hides the values. test_other_browsers has one that reveals them.
        *(f"GET shared/<token>/{part}" for part in ("hub.txt", "igv.json", "igv.xml", "chrom.sizes", "tracks/<name>")),
    ],
}
OPERATIONS = {
    "users": [
        "GET attributes",
        "POST attributes",
        "POST attributes/compute",
        "POST genomes",
        "POST samples",
        "POST models",
        "GET references",
        "POST references",
        "GET jobs",
        "POST jobs",
        "GET projects",
        "POST projects",
        "POST uploads",
        "PUT uploads/{sha256}",
        "DELETE uploads/{sha256}",
        "GET folders",
        "POST folders/add",
        *(f"POST analyses/{name}" for name in all_kinds()),
    ],
    "owner": [
        "GET attributes/{id}",
        "PATCH attributes/{id}",
        "DELETE attributes/{id}",
        "POST attributes/{id}/read",
        "GET attributes/{id}/values.bedGraph",
        "POST attributes/{id}/extract",
        "GET jobs/{id}",
        "PATCH jobs/{id}",
        "DELETE jobs/{id}",
        "POST jobs/{id}/cancel",
        "GET jobs/{id}/report.json",
        "GET jobs/{id}/tables/{name}.tsv",
        "GET jobs/{id}/files/{name}",
        "GET jobs/{id}/result.zip",
        "POST jobs/{id}/tracks/{name}/save",
        "POST jobs/{id}/share",
        "DELETE jobs/{id}/share",
        *(f"{method} projects/{{id}}" for method in ("GET", "PATCH", "DELETE")),
        *(f"POST projects/{{id}}/{step}" for step in ("add", "remove")),
        *(f"{method} projects/{{id}}/members/{{username}}" for method in ("PUT", "DELETE")),
    ],
}
# Of the owner's routes, a colleague in the project gets those that read, and these.
FOR_COLLEAGUES = ("export/", "follow-up/", "save/", "figures", "/extract", "/save", "/add", "/remove", "/remove/")


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def test_no_route_is_unknown():
    known = {line.split(" ")[1] for lines in PAGES.values() for line in lines}
    served = set(routes(get_resolver().url_patterns))
    operations = {
        f"{method.upper()} {path[5:]}"
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method in methods
    }
    assert operations == {line for lines in OPERATIONS.values() for line in lines}
    in_api = {
        "api/" + re.sub(r"\{(\w+)\}", r"<\1>", line.split(" ")[1]).replace("<id>", "<uuidstr:id>")
        for line in operations
    }
    # Django guards all of its admin with one check, which the three admin routes above try.
    assert {route for route in served if not route.startswith("admin/")} - in_api - known == set()


@pytest.fixture
def colleague(folder):
    return Person("colleague")


@pytest.fixture
def things(owner, colleague, tracks, tmp_path):
    job = owner.analyse("correlate", tracks=tracks)
    project = owner.call("post", "projects", {"name": "Shared"})["id"]
    owner.call("put", f"projects/{project}/members/colleague")
    owner.call("post", f"projects/{project}/add", {"results": [job.id], "inputs": True})
    (sizes := tmp_path / "my.sizes").write_text("chr1\t50000\n")
    return {
        "job_id": job.id,
        "project_id": project,
        "username": "colleague",
        "attribute_id": tracks[0],
        "token": owner.share(job).split("/")[2],
        "token_id": Token.objects.get(user=owner.user).id,
        "upload_id": owner.send(sizes, "genomes").json()["id"],
        "sha256": "0" * 64,
        "key": "0" * 64,
        "offset": 0,
        "kind_name": "correlate",
        "secret": owner.headers["Authorization"].split()[1],
    }


def address(route, things):
    names = things | {
        "name": "pairs" if "tables" in route else "regions.bed",
        "id": things["job_id" if "jobs" in route else "project_id" if "projects" in route else "attribute_id"],
    }
    return re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda match: str(names[match[1]]), route)


def admitted(response):
    """A complaint about the request's content also means that the door was open."""
    assert response.status_code < 500
    assert "default-src 'self'" in response["Content-Security-Policy"] and "noindex" in response["X-Robots-Tag"]
    assert response["Referrer-Policy"] == "same-origin"
    return response.status_code not in (401, 403, 404) and "?next=" not in response.get("Location", "")


def test_each_route_admits_only_whom_it_should(owner, colleague, other, stranger, things):
    holder = Person()
    assert holder.browser.get(f"/shared/{things['token']}/").status_code == 200
    people = {"owner": owner, "colleague": colleague, "other": other, "holder": holder, "stranger": stranger}
    allowed = {
        "anyone": set(people),
        "users": {"owner", "colleague", "other"},
        "owner": {"owner"},
        "link": {"holder"},
        "nobody": set(),
    }
    for table in (PAGES, OPERATIONS):
        for who, lines in table.items():
            for line in lines:
                method, route = line.lower().split(" ")[0], line.split(" ")[1]
                found = set()
                for name, person in people.items():
                    path = address(route, things if name == "holder" else things | {"token": "x" * 32})
                    cookies = person.browser.cookies.output(header="")
                    with transaction.atomic():
                        answer = (
                            getattr(person.browser, method)(f"/{path}")
                            if table is PAGES
                            else person.ask(method, path, {})
                        )
                        transaction.set_rollback(True)
                    person.browser.cookies.load(cookies)
                    found |= {name} if admitted(answer) else set()
                leaves = line == "DELETE projects/{id}/members/{username}"
                is_shared = who == "owner" and (method == "get" or route.endswith(FOR_COLLEAGUES) or leaves)
                assert found == allowed[who] | ({"colleague"} if is_shared else set()), line


def test_private_attributes_cannot_be_used_seen_or_listed_by_others(owner, other, tracks):
    assert "no track" in other.ask("post", "analyses/correlate", {"tracks": tracks}).json()["error"]
    assert other.call("get", "attributes") == []
    assert not any(tracks[0] in other.browser.get(path).text for path in ("/library/", "/new/correlate/"))
    for track in tracks:
        owner.call("patch", f"attributes/{track}", {"offered": True})
    job = other.analyse("correlate", tracks=tracks)
    assert other.ask("delete", f"attributes/{tracks[0]}").status_code == 404
    assert "other users" in other.ask("post", f"jobs/{job.id}/share", {"values": True}).json()["error"]
    assert owner.ask("get", f"jobs/{job.id}").status_code == 404


def test_the_web_opens_no_path_that_a_visitor_names(owner, tracks, files):
    for params in ({"tracks": list(map(str, files))}, {"tracks": tracks, "genome": str(files[0])}):
        assert owner.ask("post", "analyses/correlate", params).status_code == 400
    job = owner.analyse("correlate", tracks=tracks)
    for name in ("..", "..%2Freport.json", "report.json"):
        assert owner.ask("get", f"jobs/{job.id}/files/{name}").status_code == 404


def test_a_session_is_no_key_to_the_api_and_forms_need_their_token(owner, tracks):
    assert owner.browser.get("/api/attributes").status_code == 401
    owner.browser.handler.enforce_csrf_checks = True
    assert owner.browser.post(f"/library/{tracks[0]}/delete/").status_code == 403
