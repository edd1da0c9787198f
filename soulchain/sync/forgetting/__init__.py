"""Erasing something for good. A forget is a rule that syncs, and each device applies it to what it holds."""
