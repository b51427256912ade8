"""The ways of holding rows out. They stand apart from `folds`, so that listing the options needs no numpy."""

from typing import Literal

Scheme = Literal["chromosome", "block", "random"]
