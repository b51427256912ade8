"""The site, its HTTP API and the `epigraph` command."""
