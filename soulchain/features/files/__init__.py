"""Reading and writing files, and deciding what a merge could not (docs/guides/folder.md)."""
