"""Telegram, through its Bot API by long polling."""
