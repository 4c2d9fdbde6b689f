"""The agents that shadowctl knows: a TOML file each, and what is done with them."""

NAMES = ("claude", "codex", "gemini", "opencode")
