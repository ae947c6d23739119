"""`python main.py` is `ranet`, run straight from the checkout."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[1:1] = [str(Path(__file__).parent / folder) for folder in ("app", "resources")]
    from ranet.cli import launch

    launch()
