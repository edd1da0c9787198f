"""The tables whose rows hold words of the user's: a folder's name and origin, and the path of a proposal.

A row that has been removed still stands in the table's history, so that is searched too.
"""

from collections.abc import Container

from soulchain.base import soul_paths
from soulchain.sync.forgetting.rules import Rule
from soulchain.sync.replica.folders import FOLDERS, FolderTable
from soulchain.sync.replica.guard import PROPOSALS, Announcement
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.rows import decoded

NAMING_TABLES = (FOLDERS, PROPOSALS)


def erase_rows(replica: Replica, table: DocumentHandle, rule: Rule, suspects: Container[bytes]) -> bool:
    """Take the subject out of the rows that the suspect records brought. Returns whether the history must go."""
    brought, past, before = set[str](), replica.empty(table.path, table.tag), dict[str, str]()
    for change in past.steps(table.applied):
        after = past.table.items()
        if change.id in suspects:
            brought |= {key for key in _holding(past, rule) if before.get(key) != after[key]}
        before = after
    keys = sorted(brought & _holding(table, rule))
    if table.path == PROPOSALS:
        replica.put(PROPOSALS, dict.fromkeys(keys))
        return bool(brought)
    # Of two devices that added a folder at once, one's row is hidden. Writing the other again removes it.
    texts = (replica.update_text(change) for change in table.applied if change.id in suspects)
    if is_found := bool(brought) or any(holds_phrase(rule, text) for text in texts):
        origins = (folders := FolderTable(replica)).origins()
        folders.drop_origins([key for key in keys if holds_phrase(rule, origins.get(key, ""))])
        replica.put(FOLDERS, replica.open(FOLDERS).table.items())
    return is_found


def holds_phrase(rule: Rule, text: str) -> bool:
    return rule.kind == "text" and rule.phrase.is_in(text)


def _holding(table: DocumentHandle, rule: Rule) -> set[str]:
    if table.path == PROPOSALS:
        return {key for key, each in decoded(table, Announcement).items() if rule.takes_whole(each.path)}
    rows = table.table.items().items()
    return {
        name for name, row in rows if holds_phrase(rule, f"{name} {row}") or rule.takes_whole(soul_paths.whole(name))
    }
