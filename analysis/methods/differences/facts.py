"""What a comparison's summary says of its kind. Pages read these, so nothing heavy is imported."""

from typing import Literal

Assay = Literal["reads", "table", "coverage", "signed", "methylation"]
"""What the tracks hold, which decides the model."""
SiteKind = Literal["given", "peaks", "windows", "whole peaks", "all windows", "probes", "runs"]
"""What is tested. Windows are those above the background, whole peaks are joined from them, and runs are of CpGs."""
