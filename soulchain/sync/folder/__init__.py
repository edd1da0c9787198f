"""A soul as plain files, mirrored both ways. `mirror.Mirror` is the way in."""
