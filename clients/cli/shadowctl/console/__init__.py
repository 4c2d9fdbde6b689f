"""This process's standard streams and terminal. `posix` specifies each name."""

import sys

if sys.platform == "win32":
    from shadowctl.console.windows import *  # noqa: F403
else:
    from shadowctl.console.posix import *  # noqa: F403
