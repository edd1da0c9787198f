"""What run.py and the build hook do before soulchain is installed (docs/guides/install.md).

It runs on Python 3.9 and later, with the standard library alone. Every download goes through a package manager's own
client, which checks it and follows the user's mirrors.
"""
