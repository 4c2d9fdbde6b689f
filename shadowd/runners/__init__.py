"""The test runners by name: a TOML file each, and code where a tool needs it."""
