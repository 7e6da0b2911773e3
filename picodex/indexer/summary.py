"""What a run did."""

from typing import Self

from msgspec import Struct

from picodex.errors import PicodexError


class Summary(Struct):
    """`read` is the sum of added, updated, unchanged, merged, rejected, left_out and still_removed."""

    read: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    merged: int = 0
    deleted: int = 0
    rejected: int = 0
    left_out: int = 0
    still_removed: int = 0  # Removed earlier, and not brought back since the file was only reread.
    brought_back: int = 0  # Of the added and merged, those that had been removed or left out.
    deleted_absent: int = 0  # Deletions of citations that the index did not hold.
    separated: int = (
        0  # Records of earlier runs that were one, and that a new copy or a refresh has shown to be several.
    )
    joined: int = 0  # Records of earlier runs that a new copy has shown to be one.
    refreshed: int = 0
    skipped_files: int = 0  # Unchanged since they were read. Their records count as read and unchanged.
    records: int = 0  # In the index afterwards.
    rejects_file: str | None = None
    failures: list[str] = []  # One sentence for each file or download that could not be finished.

    def __str__(self) -> str:
        always = ("read", "added", "updated", "unchanged", "merged", "deleted", "rejected")
        rare = ("left_out", "still_removed", "brought_back", "separated", "joined", "refreshed")
        names = (*always, *(name for name in rare if getattr(self, name)))
        counts = ", ".join(f"{name.replace('_', ' ')} {getattr(self, name):,}" for name in names)
        return f"{counts}; records in the index {self.records:,}"

    def regroup(self, more_records: int) -> None:
        """A late copy can undo a merge that was counted, or join two records that were counted as added."""
        moved = max(-self.added, min(self.merged, more_records))
        self.added, self.merged = self.added + moved, self.merged - moved
        self.separated, self.joined = max(0, more_records - moved), max(0, moved - more_records)

    def completed(self) -> Self:
        if self.failures:
            raise IncompleteError(self)
        return self


class IncompleteError(PicodexError):
    """Part of the input failed. All the rest was written, as `summary` tells."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(" ".join(summary.failures))
        self.summary = summary
