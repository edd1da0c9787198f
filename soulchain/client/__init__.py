"""`Soul` and `AsyncSoul`, which gather the features' methods (docs/reference/api.md)."""
