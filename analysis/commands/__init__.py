"""The commands that need no server. Heavy imports wait until a command runs, so that `--help` is quick."""

from argparse import ArgumentParser
from collections.abc import Callable

AddCommand = Callable[[str, str], ArgumentParser]
"""Takes a command's name and description, and gives its parser."""
