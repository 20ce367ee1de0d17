"""Bringing in history, so that doing it twice adds nothing."""
