"""What is decided by refitting: lambda, the terms to keep, and intervals."""
