"""`python -m nd64`."""

import sys

from nd64.cli import main

if __name__ == "__main__":
    sys.exit(main())
