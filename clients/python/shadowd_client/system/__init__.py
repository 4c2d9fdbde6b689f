"""What differs between operating systems for a client. `posix` specifies each name."""

import sys

if sys.platform == "win32":
    from shadowd_client.system.windows import *  # noqa: F403
else:
    from shadowd_client.system.posix import *  # noqa: F403
