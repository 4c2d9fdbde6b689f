"""The one matcher: where a hunk belongs in a file, and what it makes of the lines there."""
