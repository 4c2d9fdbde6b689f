"""Jupyter notebooks, which are read and edited as text views without their outputs."""
