"""How the memory is doing: its status, checks, reports and evaluations."""
