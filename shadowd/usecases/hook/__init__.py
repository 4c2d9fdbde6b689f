"""`hook`: what an agent is told as it works, and the checkpoints of its turns."""
