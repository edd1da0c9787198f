"""What takes the place of the modes 0600 and 0700."""

import sys
from functools import cache
from typing import Any

assert sys.platform == "win32"

import win32api
import win32security


@cache
def user_sid() -> str:
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    return str(
        win32security.ConvertSidToStringSid(win32security.GetTokenInformation(token, win32security.TokenUser)[0])
    )


def only_this_user() -> Any:
    """The attributes of a new object, which a folder passes on. They name the owner, or elevation would change it."""
    attributes = win32security.SECURITY_ATTRIBUTES()
    attributes.bInheritHandle = False
    attributes.SECURITY_DESCRIPTOR = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        f"O:{user_sid()}D:P(A;OICI;FA;;;{user_sid()})", win32security.SDDL_REVISION_1
    )
    return attributes


def is_ours(handle: Any) -> bool:
    found = win32security.GetKernelObjectSecurity(handle, win32security.OWNER_SECURITY_INFORMATION)
    return bool(win32security.ConvertSidToStringSid(found.GetSecurityDescriptorOwner()) == user_sid())
