"""Generated from proto/ by `make stubs`. Do not edit."""
