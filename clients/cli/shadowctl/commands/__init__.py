"""One module per family of commands. Each has `register`, which adds them to the parser."""
