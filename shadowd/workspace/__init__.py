"""Reads the user's real folder. Nothing here writes to it."""
