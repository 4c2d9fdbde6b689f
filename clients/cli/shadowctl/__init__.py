"""The shadowctl program. Its command line is public; this package is not."""
