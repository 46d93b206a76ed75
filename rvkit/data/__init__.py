"""Genotypes, variants, landscapes and votes in memory, whatever file or table they came from."""
