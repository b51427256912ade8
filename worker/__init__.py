"""Runs jobs in child processes, and recovers those that other workers have lost."""
