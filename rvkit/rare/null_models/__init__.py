"""A module for each kind of null model: what the covariates alone predict of a trait."""
