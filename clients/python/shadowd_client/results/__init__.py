"""What calls return. Attributes are named as in the proto, which explains them, and the JSON.

A module is imported on first use, as making all the classes takes half as long as loading gRPC.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shadowd_client.results.asking import *  # noqa: F403
    from shadowd_client.results.commands import *  # noqa: F403
    from shadowd_client.results.daemon import *  # noqa: F403
    from shadowd_client.results.files import *  # noqa: F403
    from shadowd_client.results.promotions import *  # noqa: F403
    from shadowd_client.results.reports import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        homes = ("daemon", "files", "commands", "reports", "promotions", "asking")
        modules = (vars(importlib.import_module(f"{__name__}.{home}")) for home in homes)
        if name == "__all__":
            found = (item for module in modules for item in module.items() if item[0][0] != "_")
            return sorted({key for key, value in found if hasattr(value, "__dataclass_fields__")})
        if name[:1].isupper() and (module := next((m for m in modules if name in m), None)):
            return globals().setdefault(name, module[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
