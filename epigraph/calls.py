"""What every call shares: its progress, and its one type of error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape

from analysis.commands.analyses import show_progress
from attributes.errors import InputError
from epigraph.hints import Progress

UPDATE_SECONDS = 0.2


@contextmanager
def plain_errors() -> Iterator[None]:
    """A file that cannot be read or written is the user's to fix, as it is on the command line."""
    try:
        yield
    except OSError as error:
        raise InputError(str(error)) from None


def in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class Bar:
    """A notebook's progress bar. It leaves nothing behind."""

    def __init__(self) -> None:
        from IPython.display import display

        self.handle = display({"text/plain": ""}, raw=True, display_id=True)
        self.stage, self.drawn = "", 0.0

    def __call__(self, share: float, stage: str) -> None:
        if stage != self.stage or time.monotonic() - self.drawn > UPDATE_SECONDS:
            self.stage, self.drawn = stage, time.monotonic()
            bar = {"text/html": f'<progress value="{share:.3f}"></progress> {escape(stage)}'} if stage else {}
            self.handle.update({"text/plain": stage} | bar, raw=True)


@contextmanager
def reporting(progress: Progress) -> Iterator[Callable[[float, str], None]]:
    with plain_errors():
        if callable(progress) or not progress:
            yield progress or (lambda share, stage: None)
            return
        show = Bar() if in_notebook() else show_progress
        try:
            yield show
        finally:
            show(1, "")
