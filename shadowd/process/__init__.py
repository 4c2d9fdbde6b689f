"""Child processes: long-lived ones, and commands under a launcher that ends all that they start."""
