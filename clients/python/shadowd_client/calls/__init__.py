"""Each call as data: its request, and how to read its reply. `sync` and `aio` only carry them."""
