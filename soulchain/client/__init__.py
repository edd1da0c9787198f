"""`Soul` and `AsyncSoul`, which gather the features' methods (docs/api.md)."""
