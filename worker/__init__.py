"""Runs jobs in child processes, and recovers those that other workers have lost."""

DISK_FULL = "The server's disk is full. Your inputs are safe: run this again once there is room."
