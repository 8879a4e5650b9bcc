import sys

from eppac.cli import main

sys.exit(main())
