"""Access lists."""

import sys
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import win32api
import win32security as security

_LIST = security.DACL_SECURITY_INFORMATION
_NOT_INHERITED = 0x80000000 - (1 << 32)


def _for_this_user(flags: str) -> Any:
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    user = security.ConvertSidToStringSid(
        security.GetTokenInformation(token, security.TokenUser)[0]
    )
    text = f"D:P(A;{flags};FA;;;{user})"
    return security.ConvertStringSecurityDescriptorToSecurityDescriptor(text, 1)


def only_this_user() -> Any:
    """The security attributes for a new object."""
    attributes = security.SECURITY_ATTRIBUTES()
    attributes.SECURITY_DESCRIPTOR = _for_this_user("")
    return attributes


def close_to_others(folder: Path) -> None:
    """Setting a list walks all that is in the folder, so it is done only once."""
    wanted = _for_this_user("OICI").GetSecurityDescriptorDacl()
    found = security.GetFileSecurity(str(folder), _LIST).GetSecurityDescriptorDacl()
    if not found or found.GetAceCount() != 1 or found.GetAce(0) != wanted.GetAce(0):
        what = _LIST | _NOT_INHERITED
        security.SetNamedSecurityInfo(
            str(folder), security.SE_FILE_OBJECT, what, None, None, wanted, None
        )


def copy_access(source: str, target: str) -> None:
    security.SetFileSecurity(target, _LIST, security.GetFileSecurity(source, _LIST))
