"""Folders in which a process sees one revision."""
