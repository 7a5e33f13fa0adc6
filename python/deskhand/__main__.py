"""`python -m deskhand` is the command line."""

import os
import subprocess
import sys

from ._server import find_program

command = [find_program(), *sys.argv[1:]]
if sys.platform == "win32":
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
