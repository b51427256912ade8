"""One folder for each analysis. docs/architecture.md says what it holds."""
