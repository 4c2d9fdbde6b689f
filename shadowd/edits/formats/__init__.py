"""One small parser per format. Each yields operations, and none changes a file."""
