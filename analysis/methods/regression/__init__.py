"""One track from others, by cross-validated models."""
