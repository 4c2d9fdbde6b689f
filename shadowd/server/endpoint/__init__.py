"""Where the daemon listens. The class in `unix` specifies both."""

import sys

if sys.platform == "win32":
    from shadowd.server.endpoint.windows import Endpoint as Endpoint
else:
    from shadowd.server.endpoint.unix import Endpoint as Endpoint
