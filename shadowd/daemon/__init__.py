"""The daemon as a whole: its services, and what it does by itself."""
