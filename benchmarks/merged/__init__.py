"""Replays the merged commits of real projects, of which `check` should have nothing to say."""
