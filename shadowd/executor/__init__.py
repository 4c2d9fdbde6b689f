"""Runs an Action on a tree."""
