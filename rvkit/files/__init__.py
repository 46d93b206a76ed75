"""Files and DataFrames to arrays, and back. Readers say what they chose through `notes`."""
