"""Keeps mypy and pyright in memory. The two `for_` scripts run in the project's own tools."""
