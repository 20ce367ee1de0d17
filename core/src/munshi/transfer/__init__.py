"""Import and export, and adopting the events of another log."""
