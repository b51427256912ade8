"""PostgreSQL, Redis and the site itself, as real processes on free loopback ports."""

import io
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil
import requests

from tests.support.needs import program

EPIGRAPH = str(Path(sys.executable).parent / "epigraph")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=60):
    """The condition's first true answer."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return answer


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self):
        self.initdb, self.pg_ctl = program("initdb"), program("pg_ctl")
        self.folder, self.port = tempfile.mkdtemp(prefix="epigraph-postgres-"), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self.run(self.initdb, "--auth=trust", "--username=postgres", "--no-sync", "--encoding=UTF8", "--locale=C")
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.start()

    def run(self, *words):
        subprocess.run([*words, "-D", self.folder], user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self.run(
            self.pg_ctl, "start", "-l", f"{self.folder}/log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        )

    def stop(self):
        self.run(self.pg_ctl, "stop", "--mode=immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.program, self.port = program("redis-server"), free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        words = [self.program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
        until(lambda: listening(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


class Nginx:
    """The configuration of docs/server.md, on loopback with a certificate of its own."""

    def __init__(self, folder, port, site_port):
        self.certificate, key = str(folder / "fullchain.pem"), folder / "key.pem"
        making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
        words = [*making.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", self.certificate]
        subprocess.run([program("openssl"), *words], check=True, capture_output=True)
        server = re.search(r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/server.md").read_text(), re.S)[1]
        places = {" 443 ": f" 127.0.0.1:{port} ", ":8000;": f":{site_port};", "/etc/ssl/epigraph": str(folder)}
        for theirs, ours in places.items():
            assert theirs in server
            server = server.replace(theirs, ours)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
            f"http {{ access_log off; {temporary} {server} }}"
        )
        self.process = subprocess.Popen([program("nginx"), "-e", folder / "nginx.log", "-c", folder / "nginx.conf"])
        until(lambda: listening(port) or self.process.poll())
        assert self.process.poll() is None, (folder / "nginx.log").read_text()

    def stop(self):
        self.process.kill()
        self.process.wait()


class Site:
    """`epigraph serve`, any extra workers, and a client of its API."""

    def __init__(self, folder, *arguments, command=EPIGRAPH, data=None, **environment):
        self.folder, self.arguments, self.command, self.port = Path(folder), arguments, command, free_port()
        self.data, self.log = data or self.folder / "data", self.folder / "site.log"
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.environment = inherited | {"EPIGRAPH_DATA": str(self.data)} | environment
        self.url = f"http://127.0.0.1:{self.port}"
        self.workers = []
        self.start()
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = "Bearer " + self.run("token").strip()

    def run(self, *words):
        return subprocess.check_output([self.command, *words], env=self.environment, text=True, cwd=self.folder)

    def spawn(self, *words):
        with self.log.open("a") as log:
            return subprocess.Popen(
                [self.command, *words], env=self.environment, stdout=log, stderr=log, cwd=self.folder
            )

    def start(self):
        before = self.log.stat().st_size if self.log.exists() else 0
        self.process = self.spawn("serve", "--port", str(self.port), *self.arguments)

        def printed():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"https?://\S+/sign-in/\S+/", self.log.read_bytes()[before:].decode())

        self.link = until(printed)[0]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def add_worker(self):
        ready = self.log.read_text().count("worker is ready")
        self.workers.append(self.spawn("worker"))
        until(lambda: self.log.read_text().count("worker is ready") > ready)
        return self.workers[-1]

    def family(self):
        found = []
        for process in (self.process, *self.workers):
            with suppress(psutil.Error):
                found += [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        return found

    def close(self):
        for process in self.family():
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL)
        for process in (self.process, *self.workers):
            process.wait()

    def ask(self, method, path, **settings):
        return self.session.request(method, f"{self.url}/api/{path}", timeout=120, **settings)

    def call(self, method, path, **settings):
        response = self.ask(method, path, **settings)
        assert response.ok, (response.status_code, response.text)
        return response.json()

    def wait(self, path, seconds=150):
        def ended():
            state = self.call("GET", path)
            return state if state["status"] not in ("queued", "running") else None

        return until(ended, seconds)

    def done(self, path):
        state = self.wait(path)
        assert state["status"] == "done", (state["error"], self.log.read_text()[-3000:])
        return state

    def example(self, kind):
        """The finished job that the home page offers as an analysis's example."""

        def first():
            jobs = [job for job in reversed(self.call("GET", "jobs")) if job["kind"] == kind]
            return next((job for job in jobs if "Check the samples" not in job["title"]), None)

        return self.done(f"jobs/{until(first, 150)['id']}")

    def send(self, path, route="attributes", **options):
        with Path(path).open("rb") as file:
            return self.call("POST", route, files={"file": file}, data=options)["id"]

    def upload(self, path, **options):
        return self.done(f"attributes/{self.send(path, **options)}")["id"]

    def upload_all(self, path, **options):
        return self.done(f"attributes/{self.send(path, **options)}")["ids"]

    def submit(self, kind, **params):
        return self.call("POST", f"analyses/{kind}", json=params)["id"]

    def analyse(self, kind, **params):
        return self.done(f"jobs/{self.submit(kind, **params)}")

    def table(self, job, name):
        response = self.ask("GET", f"jobs/{job}/tables/{name}.tsv")
        assert response.ok, response.text
        return pl.read_csv(io.BytesIO(response.content), separator="\t", infer_schema_length=None)


def begun(site, method, path, headers=None, body=b""):
    """A connection on which a request has been sent, or its first part, and nothing read yet."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(120)
    connection.connect(("127.0.0.1", site.port))
    headers = {"Host": "127.0.0.1", "Authorization": site.session.headers["Authorization"]} | (headers or {})
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    connection.sendall("\r\n".join(lines).encode() + body)
    return connection


def status_on(connection):
    return int(connection.recv(4096).split()[1])


def signed_in(site):
    visitor = requests.Session()
    visitor.trust_env = False
    visitor.get(site.link)
    return visitor


def getter(session, url):
    def fetch(address):
        response = session.get(url + address)
        assert response.status_code == 200, (address, response.text[-600:])
        return response.text

    return fetch
