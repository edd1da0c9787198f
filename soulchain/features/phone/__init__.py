"""What a node offers to a phone: the app, a certificate, and the sync socket (docs/guides/https.md)."""
