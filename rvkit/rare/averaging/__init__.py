"""A Bayes factor that averages over all bins of a set, its p-value, and each variant's probability."""
