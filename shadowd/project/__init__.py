"""What a project's files and environment are, whatever is done with them."""
