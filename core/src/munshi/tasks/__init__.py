"""A project's scratchpad of things to do."""
