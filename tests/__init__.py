"""A regular package, so that no stray `tests` of a dependency can hide it."""
