"""Load and faults. `make soak` runs it, and docs/development.md describes it."""
