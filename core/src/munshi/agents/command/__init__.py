"""The `/munshi` command, with which a person manages memory from inside an agent."""
