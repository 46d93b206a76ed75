"""The files of `covira`."""
