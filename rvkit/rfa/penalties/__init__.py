"""A module for each penalty on the effects."""
