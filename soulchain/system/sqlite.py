"""What SQLite has to be told about the system that it runs on."""

import sys

FULL_FLUSH_PRAGMA = "fullfsync = ON"  # without it, macOS leaves a commit in the drive's cache; others ignore it
VFS_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"
