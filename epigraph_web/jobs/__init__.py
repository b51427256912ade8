"""Work for the workers, and its results."""
