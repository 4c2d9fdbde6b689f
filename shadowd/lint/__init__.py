"""Says what a change breaks: warm linters on a stage, and their findings before and after."""
