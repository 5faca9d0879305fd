import sys

from msense.cli import main

sys.exit(main())
