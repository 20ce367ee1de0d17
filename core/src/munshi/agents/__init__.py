"""The contracts of hosts and tools, and what Munshi does at each moment of a session."""
