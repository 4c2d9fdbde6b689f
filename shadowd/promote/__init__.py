"""The only code that writes a workspace: merge, plan, and a journalled replacement of files."""
