import shutil

import numpy as np
import pytest
from django.conf import settings

from tests.support.people import Person
from tests.support.running import write_rows


@pytest.fixture
def folder(transactional_db):
    """The data folder, with nothing stored in it."""
    for part in ("uploads", "store", "tmp", "broker", "references"):
        shutil.rmtree(settings.DATA / part)
        (settings.DATA / part).mkdir()
    return settings.DATA.root


@pytest.fixture
def owner(folder):
    return Person("the-owner")


@pytest.fixture
def other(folder):
    return Person("someone-else")


@pytest.fixture
def stranger(folder):
    return Person()


@pytest.fixture
def files(tmp_path):
    """Two small signals that correlate."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=400)
    signals = {name: (shared + rng.normal(size=400)).round(2) for name in ("first", "second")}
    return [
        write_rows(tmp_path / f"{name}.bedGraph", [("chr1", i * 100, i * 100 + 100, v) for i, v in enumerate(values)])
        for name, values in signals.items()
    ]


@pytest.fixture
def tracks(owner, files):
    return [owner.upload(path, genome="hg19")["id"] for path in files]
