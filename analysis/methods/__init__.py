"""Procedures on attributes that analyses share."""
