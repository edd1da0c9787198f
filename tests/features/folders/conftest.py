import pytest

from simulations.processes import Folder


@pytest.fixture
def two_folders(house):
    """A laptop and a server with a second folder, "work", at a different path on each. They are now apart."""
    laptop, server = house.pair({"MEMORY.md": "- home\n"})
    laptop.work, server.work = Folder(house.root / "projects" / "api"), Folder(house.root / "elsewhere")
    laptop.work.write_all({"MEMORY.md": "- the port is 8443\n", "notes/db.md": "- postgres\n"})
    laptop.soul.add_folder(laptop.work.folder, "work")
    house.meet(laptop, server)
    server.soul.attach_folder("work", server.work.folder)
    house.meet(laptop, server)
    return laptop, server
