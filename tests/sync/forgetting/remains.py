"""Everything that someone with the token and the disk could still read."""

import sqlite3
import unicodedata

from soulchain_protocol import bodies
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import Seal, SoulKeys, derive
from soulchain_protocol.records import Record
from soulchain_protocol.token import Token


def normal(text):
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _with_decompressed(data):
    try:
        return data + bodies.decompress(data)
    except RecordError:
        return data


def _sealed_parts(database, store):
    """By hash, with every file that no row names."""
    in_rows = dict(database.execute("SELECT hash, data FROM parts WHERE typeof(data) = 'blob'"))
    return in_rows | {
        bytes.fromhex(path.name): path.read_bytes() for path in store.parent.glob(f"{store.name}-parts/*")
    }


def decrypted(store, token):
    """All records, parts and notes of a store that no node has open."""
    keys, database = SoulKeys(Token.parse(token)), sqlite3.connect(store)
    parts = {key: bodies.open_part(data, keys) for key, data in _sealed_parts(database, store).items()}
    found = [_with_decompressed(part) for part in parts.values()]
    for (data,) in database.execute("SELECT data FROM records"):
        body = bodies.open_body(record := Record.parse(data), keys)
        update = body.update or b"".join(parts[key] for key in record.envelope.parts[: body.update_parts])
        found += [body.path.encode(), bodies.decompress(update)]
    seal = Seal(derive(keys.local_secret, "notes"))
    found += [seal.open(sealed, key) for key, sealed in database.execute("SELECT key, sealed FROM notes")]
    database.close()
    return normal(b"\n".join(found).decode(errors="replace"))


def sealed_pieces(store):
    """A sample from each ciphertext, by which to find it again in free pages and logs."""
    database = sqlite3.connect(store)
    pieces = {Record.parse(data).sealed_body[:24] for (data,) in database.execute("SELECT data FROM records")}
    pieces |= {data[:24] for data in _sealed_parts(database, store).values()}
    database.close()
    return pieces


def every_byte(root):
    return b"\n".join(bytes(path) + path.read_bytes() for path in root.rglob("*") if path.is_file())


def assert_gone(phrase, root, token):
    (store,) = root.rglob("store.db")
    assert normal(phrase) not in normal(every_byte(root).decode(errors="replace"))
    assert normal(phrase) not in decrypted(store, token)
