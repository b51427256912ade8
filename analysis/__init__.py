"""What we ask of attributes. Nothing here knows Django."""
