"""What every layer may use: errors, events, time, work queues and formatting. It knows nothing of souls."""
