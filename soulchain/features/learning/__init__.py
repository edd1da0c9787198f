"""Turning the user's words into beliefs, and showing the owner what is believed and why."""
