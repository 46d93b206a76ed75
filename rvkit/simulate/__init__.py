"""Data with a planted truth, for trying and testing the three methods."""
