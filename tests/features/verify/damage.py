"""Ways to harm a store whose device is stopped."""

import sqlite3
from contextlib import closing

from soulchain import Soul


def verify(device, **options):
    """Stops the device, as the store is verified unopened."""
    device.stop()
    return Soul.verify_unopened(home=device.house.root / device.name / "home", **options)


def execute(device, sql, *values):
    device.stop()
    with closing(sqlite3.connect(device.home.store)) as connection, connection:
        return connection.execute(sql, values).fetchall()


def seqs_of(device, path):
    return device.core.database.column(
        "SELECT seq FROM records WHERE tag = ? ORDER BY seq", device.core.replica.keys.tag(path)
    )


def flipped(data, at):
    data = bytearray(data)
    data[at] ^= 0xFF
    return bytes(data)


def flip(device, table, column, where, *values, at=-1):
    for (data,) in execute(device, f"SELECT {column} FROM {table} WHERE {where}", *values):
        execute(device, f"UPDATE {table} SET {column} = ? WHERE {column} = ?", flipped(data, at), data)


def everything(device):
    """Every byte of the device's folder and state."""
    files = (path for path in (device.house.root / device.name).rglob("*") if path.is_file() and path.name != "lock")
    return {path: path.read_bytes() for path in files}


def places(faults):
    return {(fault.area, fault.path) for fault in faults}
