"""`ask`, and `prompt`, which is the same loop by the clipboard."""
