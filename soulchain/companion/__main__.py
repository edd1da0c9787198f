"""`python -m soulchain.companion SOUL HOME`, as the node runs it."""

import sys

from soulchain.companion.process import run
from soulchain.sync.home import Home

if __name__ == "__main__":
    run(Home.find(*sys.argv[1:]))
