"""The one conversation between the owner and the companion, over all devices and channels."""
