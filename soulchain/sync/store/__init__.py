"""What a device keeps on disk outside the folder: sealed records in SQLite, and its secrets."""
