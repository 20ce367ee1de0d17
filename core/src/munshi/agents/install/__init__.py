"""Wiring apps to Munshi, in files that belong to the user."""
