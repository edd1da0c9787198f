"""What the owner should know about the files that a device lacks on purpose."""

from collections.abc import Iterator

from soulchain.base.formatting import count, size_text
from soulchain.sync.skipping.selection import Selection


def notices(selection: Selection) -> Iterator[str]:
    documents = selection.stubs.by_tag.values()
    if sizes := [each.facts.size for each in documents if each.facts.size is not None and not each.is_wanted]:
        amount = f"{count(len(sizes), 'file')} ({size_text(sum(sizes))})"
        yield f'This device skips {amount}, and is no copy of them. "soulchain skipped" lists them.'
    elif selection.tally.documents:
        yield "This device skips snapshots or the history of deleted files, and is no copy of them."
    if wanted := sum(each.is_wanted for each in documents):
        yield f"Still to be fetched, from a device that has them: {count(wanted, 'skipped file')}."
    if gaps := selection.gaps.by_tag:
        amount = count(files, "file") if (files := sum(gaps.values())) else "some history"
        yield f"This device lacks {amount} that another one skips. Sync with a device that skips nothing."
    if selection.leaving:
        amount = count(len(selection.leaving), "file")
        yield f"Still here until a device that skips nothing confirms that it has them: {amount} to skip."


def shortfall(documents: int, files: int) -> str:
    """How another device falls short of a full copy. Empty if it does not."""
    return f"skips {count(files, 'file') if files else 'some history'}" if documents else ""
