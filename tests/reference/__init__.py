"""Slow, obvious implementations. They import no product code."""
