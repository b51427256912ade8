"""Telling two classes of regions apart with trees, and how well that holds on unseen ones."""
