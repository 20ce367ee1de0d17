"""Erasing words for good, and the tombstones that keep them from coming back."""
