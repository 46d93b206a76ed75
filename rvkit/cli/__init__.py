"""The command line: parse options, read files, call a core, write what it returns."""
