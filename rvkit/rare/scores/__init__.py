"""A module for each score of a bin. Its name is the value of the `scoring` option."""
