"""When a review may stop reading abstracts.

For a closed set this is the test of Callaghan and Müller-Hansen (Syst Rev 2020;9:273). Had 95% of the relevant records
not been found, the latest ones to be read would have held more of them, even if they had been drawn at random. The
p-value is the least hypergeometric probability, over all such final stretches, of finding as few as were found.

Two things are added. Imported decisions count as found or read but are in no stretch, since their order means nothing.
A stretch says nothing of records that came after it began, so those count as relevant until they have been read.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from picodex.review.screening.standing import Standing

RECALL_PERCENT, SIGNIFICANCE = 95, 0.05
_LEAST_READ = 100


def p_value(standings: Sequence[Standing], ids: Collection[str], arrivals: Mapping[str, int], latest: int) -> float:
    """Of the hypothesis that recall within `ids` is under the target. Records not in `arrivals` came after `latest`."""
    read = [standing for standing in standings if standing.id in ids and not standing.gone]
    found = sum(standing.relevant for standing in read)
    missed = 100 * found // RECALL_PERCENT + 1 - found  # The fewest with which the target is not met.
    decided = {standing.id for standing in read}
    unread = Counter(arrivals.get(name, latest) for name in ids if name not in decided)
    if unread.total() < missed:
        return 0.0

    least, came_later = 1.0, 0
    for start in sorted({arrivals.get(name, latest) for name in ids}, reverse=True):
        labels = [
            standing.relevant
            for standing in read
            if arrivals.get(standing.id, latest) <= start < standing.votes[0].number
            and not standing.votes[0].imported_from
        ]
        least = min(least, hypergeometric_p(labels, unread.total() - came_later, missed - came_later))
        if (came_later := came_later + unread[start]) >= missed:
            break
    return least


def hypergeometric_p(labels: Sequence[bool], unread: int, missed: int) -> float:
    """`labels` are in the order of reading, and the hypothesis is that `missed` of the unread records are relevant."""
    if not labels:
        return 1.0
    from scipy.stats import hypergeom

    backwards = np.array(labels[::-1])
    # Of the stretches that hold equally many relevant records, the longest has the least p.
    lengths = np.append(np.flatnonzero(backwards), len(labels))
    found = np.arange(len(lengths))
    return float(hypergeom.cdf(found, unread + lengths, missed + found, lengths).min())


def estimated_left(labels: Sequence[bool]) -> int | None:
    """As many as the later half of the reading found. None until enough has been read to say."""
    return sum(labels[len(labels) // 2 :]) if len(labels) >= _LEAST_READ else None
