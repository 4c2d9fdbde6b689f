"""Running commands in a shadow."""
