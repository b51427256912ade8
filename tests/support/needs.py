"""What some tests need besides Python. Without it they skip and say so, except in CI, where they fail."""

import os
import shutil
from pathlib import Path

import pytest


def lacking(what):
    if os.environ.get("EPIGRAPH_NO_SKIPS"):
        pytest.fail(f"{what} is missing, and no test may skip here")
    pytest.skip(f"needs {what}")


def program(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
        if found := shutil.which(name) or (debian and str(debian[-1])):
            return found
    return lacking(names[0])


def peer(name):
    """A program of the peers' own environment, which needs another Python; or else one that is installed."""
    return shutil.which(name, path=Path(__file__).parents[2] / ".venv" / "peers" / "bin") or program(name)


def real_data():
    if not os.environ.get("EPIGRAPH_TEST_DATA"):
        # They are not in the repository and cannot be installed, so even CI can only use them where they are.
        pytest.skip("needs EPIGRAPH_TEST_DATA, a folder of real public tracks")
    return Path(os.environ["EPIGRAPH_TEST_DATA"])


def igv_js():
    """The file igv.min.js of the npm package igv."""
    path = Path(os.environ.get("EPIGRAPH_IGV_JS", ""))
    return path if path.is_file() else lacking("igv.js (EPIGRAPH_IGV_JS)")
