"""Numbers, names and tables as people and their programs read them."""
