"""Moving over from the Node.js tool soul-chain (docs/soul-chain.md)."""
