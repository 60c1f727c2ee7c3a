"""`python -m gkcheck.cli`."""

import sys

from .main import main

if __name__ == "__main__":
    # Python puts the working folder first, where a downloaded `json.py` would take the library's place.
    if not sys.flags.safe_path:
        del sys.path[0]
    raise SystemExit(main())
