"""Relatives: families, and what a sample's relatives predict of its trait."""
