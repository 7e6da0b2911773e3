"""Many searches on one view."""

from collections.abc import Mapping

from picodex.api.search import View
from picodex.errors import UsageError
from picodex.query.question import Question
from picodex.query.search import Search


def search_topics(view: View, questions: Mapping[str, Question]) -> dict[str, Search]:
    """Every question is understood before any is run, so that a bad one stops the run before anything is written."""
    searches = {}
    for topic, question in questions.items():
        try:
            searches[topic] = view.search(question)
        except UsageError as error:
            raise UsageError(f"Topic {topic}: {error}") if topic else error from None
    return searches
