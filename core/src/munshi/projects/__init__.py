"""Which project a folder belongs to, and whether it is captured and synced."""
