"""The commands that write outside the store."""
