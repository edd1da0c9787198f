"""Keeping a program running, under systemd, launchd or Windows' Task Scheduler."""
