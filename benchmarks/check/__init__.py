"""`check` on real history and on seeded mutations, beside the full suite and pytest-testmon."""
