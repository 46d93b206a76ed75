"""A module for each test of a whole set of variants."""
