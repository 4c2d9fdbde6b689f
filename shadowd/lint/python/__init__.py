"""Python: ruff, ty, and the project's environment."""
