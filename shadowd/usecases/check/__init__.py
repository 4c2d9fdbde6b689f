"""The commands that ask linters and language servers."""
