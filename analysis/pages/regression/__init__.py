"""A regression's pages."""
