"""Reference-free analysis of genotype-phenotype maps."""
