"""What the searches that an index follows have in common."""

import datetime

from msgspec.structs import replace

from picodex.errors import PicodexError
from picodex.formats import NoRecordsError, read_bytes
from picodex.http import PassingError
from picodex.indexer.duplicates.copies import SERVICE, as_copy
from picodex.indexer.metadata import Query
from picodex.indexer.run import Run
from picodex.records import Found, Reading, Rejection

# The services date changes in US time, and some show a day or two late. Fetching a record twice costs little.
_OVERLAP = datetime.timedelta(days=3)


def overlap_day() -> str:
    """Where the next run starts, if this one began now."""
    return (datetime.datetime.now(datetime.UTC).date() - _OVERLAP).isoformat()


def follow(run: Run, service: str, texts: list[str]) -> list[Query]:
    """Remember searches before the service is asked, so that the next run takes up one that fails."""
    new = [text for text in texts if not run.sources.followed(service, text)]
    run.sources.queries += [Query(service, text, overlap_day()) for text in new]
    run.commit()
    return [query for text in texts for query in run.sources.followed(service, text)]


def parsed(answer: bytes) -> list[Reading]:
    """The records of one answer. One that cannot be read whole is asked for again."""
    try:
        return list(read_bytes("the answer", answer))
    except NoRecordsError:
        return []
    except PicodexError as error:
        raise PassingError(str(error).partition(";")[0]) from error  # The advice that follows is for a user's file.


def take(run: Run, service: str, page: str, answer: list[Reading]) -> set[str]:
    """Add an answer's records to the run, and return their ids."""
    for reading in answer:
        if isinstance(reading, Rejection):
            run.rejects.add(replace(reading, file=page))
        else:
            run.add(as_copy(reading, service, SERVICE))
    return {reading.record.id for reading in answer if isinstance(reading, Found)}
