"""Fills in a file in which placeholders stand for the parts that stay."""
