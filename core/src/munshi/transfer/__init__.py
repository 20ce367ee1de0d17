"""Import and export, and taking in the events of another log."""
