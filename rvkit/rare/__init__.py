"""RARE: bins of rare variants that associate with a trait."""
