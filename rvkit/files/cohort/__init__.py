"""The files of `rare`."""
