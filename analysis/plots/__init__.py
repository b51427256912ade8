"""One function for each kind of figure."""
