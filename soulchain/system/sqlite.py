"""What SQLite has to be told about the system that it runs on."""

import sys

VFS_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"
