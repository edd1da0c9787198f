"""The interview that founds a soul (docs/guides/chat.md)."""
