"""The product's settings, on a data folder that lasts as long as the tests."""

import os
import tempfile

FOLDER = tempfile.TemporaryDirectory(prefix="epigraph-tests-")
os.environ["EPIGRAPH_DATA"] = FOLDER.name
os.environ["EPIGRAPH_REFERENCE_MIRROR"] = f"{FOLDER.name}/no-mirror"  # No test may contact the real sources.
for name in ("DATABASE_URL", "REDIS_URL", "EPIGRAPH_URL"):
    os.environ.pop(name, None)

from epigraph_web.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
