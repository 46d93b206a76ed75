"""From a problem to its minimum, at one lambda or down a path of them."""
