"""The register of uploads and attributes."""
