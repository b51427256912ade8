"""One module per family of file formats. `attributes.read` picks among them."""
