"""The one error that is the user's to fix."""

import errno
import os


class InputError(Exception):
    """A file or parameter is wrong. The message names the cause and the remedy, and is shown as it is."""


def damaged(source: str, how: object = "") -> InputError:
    return InputError(f"{source} is cut off or damaged{f' ({how})' if how else ''}. Download or copy it again.")


def too_large(name: str) -> str:
    return f"{name} has values too large to square. Rescale it with a formula."


def shown(text: object, width: int = 60) -> str:
    """Quote a piece of the user's text for a message: short, and on one line."""
    plain = str(text)
    return repr(plain if len(plain) <= width else plain[:width] + "…")


def listed(names: list[str], most: int = 5) -> str:
    """Name the first few of many."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def is_disk_full(error: Exception) -> bool:
    """By its text, since polars reports it under its own types of error."""
    reasons = map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
    return not isinstance(error, InputError) and any(reason in str(error) for reason in reasons)
