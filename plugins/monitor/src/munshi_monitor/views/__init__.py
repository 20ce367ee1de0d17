"""The JSON behind each view of the page, and what a person can do there."""
