"""Chooses what a model is shown of a project. `files.py` decides what may leave at all."""
