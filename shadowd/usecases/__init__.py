"""A file for each command. Those that are not async block, and run in a thread."""
