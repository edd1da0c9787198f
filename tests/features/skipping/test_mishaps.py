"""Devices skip, fetch, edit, move, delete, forget, crash and part at random. Only what was meant to go is gone."""

from contextlib import suppress
from random import Random

import pytest

from soulchain import UserError
from soulchain.testing import Simulation
from tests.features.skipping.rig import media, rest
from tests.sync.simulated import fold

LOGS = [f"{directory}/{n}.md" for directory in "ab" for n in range(2)]
ANCHOR = {"keep.txt": b"here"}  # never skipped, since the deletion of a folder's last file is held
STEPS = 80


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 40))])
def test_nothing_is_lost(seed):
    chance, simulation = Random(seed), Simulation(seed)
    devices = [simulation.add("laptop", ANCHOR), simulation.add("desktop"), simulation.add("server")]
    simulation.settle()
    lines, films = {path: set() for path in LOGS}, {}
    forgotten = set()
    for step in range(STEPS):
        device, path = chance.choice(devices), chance.choice(LOGS)
        device.start()
        match chance.randrange(13):
            case 0 | 1:
                device.folder.write(path, device.folder.files().get(path, b"") + f"- line {step}\n".encode())
                lines[path].add(f"- line {step}".encode())
            case 2:
                name = f"{path[0]}/{step}.mp4"
                films[name] = media(step, 30_000)
                device.folder.write(name, films[name])
            case 3:
                device.soul.skip(chance.choice(["a/", "b/", "*.md"]), over_bytes=chance.choice([None, 20_000]))
            case 4:
                device.soul.unskip(everything=True)
            case 5:
                with suppress(UserError):  # it may not have heard of any file there
                    device.soul.fetch(path[0])
            case 6:
                device.interrupt(device.crash, after=chance.randrange(40))
                simulation.run(3)
                device.cancel_interruptions()
            case 7:
                simulation.partition(device, is_silent=chance.random() < 0.5)
            case 8:
                simulation.heal()
            case 9:
                fold(device, path)
            case 10 | 11 if here := sorted(device.folder.files().keys() & films.keys()):
                film = films.pop(name := chance.choice(here))
                if chance.random() < 0.5:
                    device.folder.move(name, moved := f"{path[0]}/{step}.mp4")
                    films[moved] = film
                else:
                    device.folder.delete(name)
                simulation.run(4)
            case 12 if lines[path] - forgotten:
                forgotten.add(line := chance.choice(sorted(lines[path] - forgotten)))
                device.soul.forget(line.decode().removeprefix("- "), confirm=True)
        simulation.run(chance.choice([0.01, 0.3, 4]))
    simulation.heal()
    for device in devices:
        device.start()
        device.soul.unskip(everything=True)
    simulation.run(60)
    rest(simulation)
    files = devices[0].folder.files()
    assert all(device.folder.files() == files and not device.soul.skipped().files for device in devices)
    assert {path: content for path, content in files.items() if path not in LOGS} == films | ANCHOR
    assert {path: set(files.get(path, b"").splitlines()) for path in LOGS} == {
        path: each - forgotten for path, each in lines.items()
    }
