"""Finding passages by their words and by their meaning.

These are the core's own indexes. Another is a `Projection` with a `Stage`, in a plugin.
"""
