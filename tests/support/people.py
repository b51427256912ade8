"""The site in this process: Django's test client, with queued jobs run on demand by the worker's own code."""

import re
import shutil
import tempfile
from pathlib import Path

from django.contrib.auth.models import User
from django.test import Client

from epigraph_web.accounts.models import Token
from epigraph_web.jobs import lifecycle
from epigraph_web.jobs.models import Job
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

    def share(self, job, **body):
        return re.search("/shared/.*", self.call("post", f"jobs/{job.id}/share", body)["url"])[0]
