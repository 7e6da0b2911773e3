"""What `--trials-only` keeps. It leaves a record out only when everything says that it is no trial."""

import re

from msgspec.structs import replace

from picodex.annotations import Annotation, Design
from picodex.entries import Entry, Fate, standing
from picodex.indexer.duplicates.entries import tombstone
from picodex.records import Kind, Record

# Chosen on EBM-NLP's training trials, of which it keeps 0.995. At 0.002 that is 0.989, and at 0.02 only 0.94.
_LEAST_PROBABILITY = 0.001

_TRIAL_DESIGNS = (Design.RANDOMISED_TRIAL, Design.CONTROLLED_TRIAL, Design.SINGLE_ARM_TRIAL, Design.PROTOCOL)
_TRIAL_TYPE = re.compile(r"trial|clinical study|random", re.I)
_TRIAL_WORDS = re.compile(
    r"\b(?:random|placebo|blind|cross-?over|(?:trial|sham|volunteers|assigned to|allocated to)\b)", re.I
)


def may_be_trial(record: Record, annotation: Annotation) -> bool:
    return (
        record.kind is Kind.REGISTRATION
        or not record.abstract
        or bool(record.registry_ids)
        or annotation.trial_probability >= _LEAST_PROBABILITY
        or annotation.traits.design in _TRIAL_DESIGNS
        or any(map(_TRIAL_TYPE.search, record.publication_types))
        or bool(_TRIAL_WORDS.search(f"{record.title} {record.abstract}"))
    )


def kept_or_left_out(entry: Entry) -> Entry:
    """The entry, or a tombstone in its place. A record that was ever indexed without the filter stays."""
    if not all(copy.screened for copy in standing(entry.copies)):
        return entry
    if entry.annotation is None or may_be_trial(entry.record, entry.annotation):
        return entry
    withdrawals = tuple(copy for copy in entry.copies if copy.withdrawn)
    return replace(tombstone(entry, Fate.LEFT_OUT), copies=withdrawals, sequence=entry.sequence)
