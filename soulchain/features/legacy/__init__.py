"""Moving over from the Node.js tool soul-chain (docs/guides/soul-chain.md)."""
