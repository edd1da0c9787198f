"""The programs that people and agents talk to. They reach a soul through `Soul`."""
