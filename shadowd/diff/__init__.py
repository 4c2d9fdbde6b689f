"""Changes as hunks and patches."""
