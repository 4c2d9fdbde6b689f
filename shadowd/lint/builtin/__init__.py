"""The built-in linters for languages other than Python. Each module has a `find`."""
