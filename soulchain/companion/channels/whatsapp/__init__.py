"""WhatsApp, as a linked device. Its library is native code that can hang or crash, so it runs in a child process."""
