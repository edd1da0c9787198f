"""One device's copy of the soul: its store, its documents, its folder and its peers. It has no loop or socket."""
