"""Projects group tracks and results, and share them with colleagues."""
