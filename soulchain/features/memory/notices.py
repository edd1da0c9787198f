"""What `status` says of a note whose date was passed over. It needs no index."""

from soulchain.base.text import decoded
from soulchain.features.memory import entry, passages
from soulchain.features.memory.dating import dating
from soulchain.sync.replica.handle import DocumentHandle
from soulchain_crdt import Document

HEAD_BYTES = 8192


def remark_on_date(handle: DocumentHandle) -> str:
    file = handle.content.render() if isinstance(handle.content, Document) else None
    if not (file and isinstance(file.content, bytes) and passages.is_recalled(handle.path)):
        return ""
    text = decoded(file.content[:HEAD_BYTES])
    if doubt := text and dating(handle.path, entry.split(text)[0]).doubt:
        return f"Its date {doubt}, so recall does not go by it. Write it as YYYY-MM-DD."
    return ""
