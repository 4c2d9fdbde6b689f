"""The use cases. Each is a function of a `Core`; those that are not async run in a thread."""
