"""Data folders that released versions wrote."""
