"""pytest and unittest, with a record of what each test runs and reads."""
