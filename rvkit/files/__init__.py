"""Text to arrays and back. Readers tell the user what they assumed through `logging`."""
