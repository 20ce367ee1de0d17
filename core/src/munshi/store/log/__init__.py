"""The append-only log: the only truth in a store."""
