"""This release. The daemon reports it too."""

VERSION = "0.1.0"
