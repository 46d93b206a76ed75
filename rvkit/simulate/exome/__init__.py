"""An exome study with a planted truth: its genes, its traits, and its files."""
