"""One running command, as the daemon sees it. The POSIX class's docstrings specify both."""

import sys

if sys.platform == "win32":
    from shadowd.process.windows import Process as Process
else:
    from shadowd.process.posix import Process as Process
