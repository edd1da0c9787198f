"""Running a node with nobody at the keyboard: settings, credentials, services, health and `doctor`."""
