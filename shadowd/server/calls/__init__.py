"""One module per family of calls. A method reads its request, runs a use case and replies."""
