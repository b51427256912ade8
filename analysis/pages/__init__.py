"""Results as pages, for the site and the offline report alike."""
