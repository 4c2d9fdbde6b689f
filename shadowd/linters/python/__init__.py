"""ruff, ty, mypy and pyright, and the stage that the first two share."""
