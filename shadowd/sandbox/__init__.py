"""Policies, and the programs that enforce them. No other package names one."""
