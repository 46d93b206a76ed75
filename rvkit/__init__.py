"""Rare-variant bins, reference-free analysis and consensus voting."""

__version__ = "0.1.0"
