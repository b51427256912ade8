"""One pair of tracks, from its genome-wide r down to its deviating regions."""
