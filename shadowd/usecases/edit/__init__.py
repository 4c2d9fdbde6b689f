"""The commands that change a shadow."""
