"""This device's settings, as far as a page may see and change them: no stored secret goes out, no program comes in."""
