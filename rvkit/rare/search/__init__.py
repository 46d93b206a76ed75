"""The genetic algorithm, and the local search that `evidence` adds to it."""
