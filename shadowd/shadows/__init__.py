"""What a shadow is."""
