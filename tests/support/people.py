"""The site in this process: Django's test client, with queued jobs run on demand by the worker's own code."""

import re
import shutil
import tempfile
from html.parser import HTMLParser
from pathlib import Path

from django.contrib.auth.models import User
from django.test import Client

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from attributes.validation import validated
from epigraph_web.accounts.models import Token
from epigraph_web.jobs import lifecycle
from epigraph_web.jobs.models import Job
from tests.support.running import with_ids
from worker import child, slot


def work():
    while job := lifecycle.claim():
        before = tempfile.tempdir
        answer = child.answer_to(slot.request_for(job), lambda *_: None)
        tempfile.tempdir = before
        assert "trace" not in answer, answer["trace"]
        slot.conclude(job, answer)
        shutil.rmtree(lifecycle.draft_of(job))


def body_of(response):
    return b"".join(response.streaming_content) if response.streaming else response.content


class Forms(HTMLParser):
    """What each form of a page would send, by its action."""

    def __init__(self, page):
        super().__init__()
        self.forms, self.select = [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        tags = dict(attributes)
        if tag == "form":
            self.forms.append((tags.get("action", ""), {}))
        elif tag == "select":
            self.select = tags.get("name")
        elif tag == "option" and self.select and ("selected" in tags or self.select not in self.forms[-1][1]):
            self.forms[-1][1][self.select] = [tags.get("value", "")]
        elif (
            tag == "input"
            and "name" in tags
            and tags.get("type") != "file"
            and (tags.get("type") != "checkbox" or "checked" in tags)
        ):
            self.forms[-1][1].setdefault(tags["name"], []).append(tags.get("value", "on" if "checked" in tags else ""))


def fields_of(page, action=""):
    """The fields of the page's first form that posts to this ending of an address, as a browser would send them."""
    return next(fields for target, fields in Forms(page).forms if (target.endswith(action) if action else not target))


class Person:
    """A signed-in browser and an API token. Without a name, a stranger."""

    def __init__(self, name=None):
        self.browser, self.headers = Client(), {}
        if name:
            self.user = User.objects.create_user(name, f"{name}@example.org")
            self.browser.force_login(self.user, "django.contrib.auth.backends.ModelBackend")
            self.headers = {"Authorization": "Bearer " + Token.issue(self.user, "tests")}

    def ask(self, method, path, body=None):
        json = {"content_type": "application/json"} if method != "get" else {}
        return getattr(Client(), method)(f"/api/{path}", body, headers=self.headers, **json)

    def call(self, method, path, body=None):
        response = self.ask(method, path, body)
        assert response.status_code == 200, response.content
        return response.json()

    def send(self, path, route="attributes", **options):
        with Path(path).open("rb") as file:
            return Client().post(f"/api/{route}", {"file": file, **options}, headers=self.headers)

    def upload(self, path, **options):
        response = self.send(path, **options)
        assert response.status_code == 200, response.content
        work()
        return self.call("get", f"attributes/{response.json()['id']}")

    def analyse(self, kind, **params):
        job = self.call("post", f"analyses/{kind}", params)["id"]
        work()
        assert (state := self.call("get", f"jobs/{job}"))["status"] == "done", state["error"]
        return Job.objects.get(pk=job)

    def submit(self, address, action="", **changes):
        """Open a form, change some fields and send it. Any job that it starts is run."""
        response = self.browser.post(address + action, fields_of(self.browser.get(address).text, action) | changes)
        work()
        return response

    def follow_up(self, job, button):
        """The address that one of a result's buttons leads to."""
        return self.browser.post(f"/jobs/{job.id}/follow-up/", {"section": button}).url

    def demo(self, kind, folder):
        """Upload a demo's files. Gives its parameters."""
        _, values = write_demo(all_kinds()[kind], folder)
        genome = self.send(values["genome"], "genomes").json()["id"]
        params = validated(all_kinds()[kind].params, values)
        return with_ids(params, genome, lambda path, **options: self.upload(path, **options)["ids"])

    def share(self, job, **body):
        return re.search("/shared/.*", self.call("post", f"jobs/{job.id}/share", body)["url"])[0]
