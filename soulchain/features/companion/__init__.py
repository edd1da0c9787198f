"""What a device gives its companion: a model, channels, tools, a budget and a process."""
