"""Who may use the site, and how much of it."""
