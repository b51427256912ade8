"""Users name their scripts as our packages `analysis` and `attributes` are named, and Python finds theirs first."""

import re
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("attributes", "analysis")


def claim() -> None:
    """Import ours by their place. A script of such a name runs as `__main__`, and so does not need it."""
    for name in PACKAGES:
        ours = PathFinder.find_spec(name, [str(ROOT)])
        assert ours and ours.origin and ours.loader
        if (imported := sys.modules.get(name)) is None:
            first = PathFinder.find_spec(name)
            sys.modules[name] = package = module_from_spec(ours)
            ours.loader.exec_module(package)
            if first and first.origin and not Path(first.origin).samefile(ours.origin):
                vars(package)["__getattr__"] = pointing_out(name, Path(first.origin), ROOT / name)
        elif not (imported.__file__ and Path(imported.__file__).samefile(ours.origin)):
            raise clash(name, imported.__file__ or next(iter(imported.__path__)))


def clash(name: str, file: object) -> ImportError:
    theirs = str(file).removesuffix("/__init__.py")
    return ImportError(f"Rename {theirs}, for example to my_{name}: EpiGRAPH needs the module name {name} for itself.")


def pointing_out(name: str, theirs: Path, ours: Path) -> Callable[[str], object]:
    """A later `import analysis` gets ours. This says so, once it is asked for something of the user's."""

    def missing(wanted: str) -> object:
        is_ours = wanted.startswith("__") or PathFinder.find_spec(wanted, [str(ours)])
        if not is_ours and re.search(rf"\b{re.escape(wanted)}\b", theirs.read_text("utf-8", "replace")):
            raise clash(name, theirs)
        raise AttributeError(f"module {name!r} has no attribute {wanted!r}")

    return missing
