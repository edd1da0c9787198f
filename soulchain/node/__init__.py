"""A device: `engine` joins the store, the folder and the sessions without any I/O loop, and `runtime` drives it."""
