"""Keeping a program running, under systemd or launchd."""
