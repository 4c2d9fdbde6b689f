"""All that differs between operating systems, apart from the socket and a command's process.

`posix` and `windows` offer the same names, and the docstrings in `posix` specify them.
"""

import sys

if sys.platform == "win32":
    from shadowd.system.windows.files import *  # noqa: F403
    from shadowd.system.windows.folders import *  # noqa: F403
    from shadowd.system.windows.lifetime import *  # noqa: F403
    from shadowd.system.windows.names import *  # noqa: F403
    from shadowd.system.windows.processes import *  # noqa: F403
else:
    from shadowd.system.posix.files import *  # noqa: F403
    from shadowd.system.posix.folders import *  # noqa: F403
    from shadowd.system.posix.lifetime import *  # noqa: F403
    from shadowd.system.posix.names import *  # noqa: F403
    from shadowd.system.posix.processes import *  # noqa: F403
