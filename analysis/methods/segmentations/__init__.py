"""Many maps of chromatin states, cut into units."""
