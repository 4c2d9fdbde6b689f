"""Load and faults. `make soak` runs it, and docs/architecture.md describes it."""
