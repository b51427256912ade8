import pytest
from hypothesis import HealthCheck, settings

from epigraph_web.cli import main
from tests.support import needs
from tests.support.browser import chromium, watched_page
from tests.support.services import Postgres, Redis, Site

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"data", "site"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def data():
    """The folder of real public tracks."""
    return needs.real_data()


@pytest.fixture(scope="session")
def bedtools():
    return needs.program("bedtools")


@pytest.fixture
def cli(capfd):
    """Runs a command in this process. Gives its output, or with `fails=True` its one message."""

    def run(*words, fails=False):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        assert (status, len(err.splitlines())) == ((2, 1) if fails else (0, 0)), err
        return err if fails else out

    return run


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A running site on the embedded default, with the demos. Tests that use it belong to the xdist group `site`."""
    running = Site(tmp_path_factory.mktemp("site"), "--demo")
    yield running
    running.close()


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session")
def redis():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def real_site(tmp_path_factory, postgres, redis):
    """A site on PostgreSQL and Redis with two workers, started as the Compose file starts it."""
    environment = {
        "DATABASE_URL": postgres.url,
        "REDIS_URL": redis.url,
        "EPIGRAPH_STALE_SECONDS": "3",
        "EPIGRAPH_WORKER_SLOTS": "1",
    }
    running = Site(tmp_path_factory.mktemp("real"), "--no-worker", **environment)
    running.add_worker()
    running.add_worker()
    yield running
    running.close()


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened
