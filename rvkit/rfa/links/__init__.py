"""A module for each link. Its name is the value of the `link` option."""
