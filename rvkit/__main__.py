"""`python -m rvkit`."""

from rvkit.cli.main import main

if __name__ == "__main__":
    main()
