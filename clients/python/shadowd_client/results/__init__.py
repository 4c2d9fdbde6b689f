"""What calls return. Attributes are named as in the proto, which explains them, and the JSON."""

from shadowd_client.results.commands import *  # noqa: F403
from shadowd_client.results.daemon import *  # noqa: F403
from shadowd_client.results.files import *  # noqa: F403
from shadowd_client.results.promotions import *  # noqa: F403
from shadowd_client.results.reports import *  # noqa: F403
