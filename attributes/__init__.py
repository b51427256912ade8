"""What the data is: genomes, attributes, their file formats and their store."""
