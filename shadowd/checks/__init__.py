"""A project's own commands: its scripts, formatters and hooks, run on base and change."""
