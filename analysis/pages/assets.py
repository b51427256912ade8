"""Where templates and static files are: beside the packages in a checkout, and inside `analysis` in a wheel."""

from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
ROOT = PACKAGE / "packaged" if (PACKAGE / "packaged").is_dir() else PACKAGE.parent
TEMPLATES = ROOT / "templates"
STATIC = ROOT / "static"


def plotly_folder() -> Path:
    """The folder that holds plotly.min.js, found without the cost of importing Plotly."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data"
