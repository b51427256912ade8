"""Us and our peers, in turn, on the same seeded inputs."""
