"""Two trees in, and the tests that the second breaks out. It knows no test runner by name."""
