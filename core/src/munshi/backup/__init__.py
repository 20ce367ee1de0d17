"""Backing up, restoring, salvaging and verifying the store."""
