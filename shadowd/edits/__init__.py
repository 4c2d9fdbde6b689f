"""Edit text and a way to read files go in; new file contents come out. Nothing here does I/O.

`formats/` turns text into the few operations in `operations.py`, `match/` finds where a hunk
belongs, and `apply.py` runs the operations in order on a working copy.
"""
