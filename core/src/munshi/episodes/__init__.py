"""What was said, word for word, and how it is captured."""
