"""ShadowService, put together from the families in `calls/`."""

from shadowd.server.calls.asking import AskingCalls
from shadowd.server.calls.checking import CheckingCalls
from shadowd.server.calls.daemon import DaemonCalls
from shadowd.server.calls.files import FileCalls
from shadowd.server.calls.hooking import HookingCalls
from shadowd.server.calls.navigating import NavigatingCalls
from shadowd.server.calls.promoting import PromotingCalls
from shadowd.server.calls.reviewing import ReviewingCalls
from shadowd.server.calls.running import RunningCalls
from shadowd.server.calls.shadows import ShadowCalls


class Servicer(
    AskingCalls,
    CheckingCalls,
    DaemonCalls,
    FileCalls,
    HookingCalls,
    NavigatingCalls,
    PromotingCalls,
    ReviewingCalls,
    RunningCalls,
    ShadowCalls,
):
    pass
