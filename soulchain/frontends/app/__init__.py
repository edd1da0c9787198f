"""`soulchain app`: the app on a desktop, served on loopback. The page is no device, and holds no key of the soul."""
