"""What the tests ask of Windows itself."""

import win32security

from soulchain.system.windows.security import user_sid

SYSTEM = "S-1-5-18"  # which Wine adds to every file


def only_we_may_open(thing):
    """A handle, or a path."""
    ask = win32security.GetFileSecurity if isinstance(thing, str) else win32security.GetKernelObjectSecurity
    entries = ask(thing, win32security.DACL_SECURITY_INFORMATION).GetSecurityDescriptorDacl()
    allowed = {win32security.ConvertSidToStringSid(entries.GetAce(at)[-1]) for at in range(entries.GetAceCount())}
    return allowed - {SYSTEM} == {user_sid()}
