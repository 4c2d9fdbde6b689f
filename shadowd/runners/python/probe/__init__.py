"""Runs inside the project's Python, from 3.8 on, as the package `shadowd_probe`.

It imports nothing of shadowd's. It reads `plan.json` and prints what `testing/events.py` reads.
"""
