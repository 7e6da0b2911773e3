"""What each request may say. The names are the command line's, and the library checks the values."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, Field, model_validator

from picodex import Design, Sex, Syntax, TargetSyntax
from picodex.api.export import Format
from picodex.api.questions import AgeGroup, Question, Slot, Sort, question_from
from picodex.api.strategies import MAX_SEEDS
from picodex.errors import UsageError

MAX_PAGE = 1000
MAX_REPEATS = 200

T = TypeVar("T")
Several = Annotated[list[T], Field(max_length=MAX_REPEATS)]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE)]
# With a constraint, pydantic also refuses the half characters that JSON can spell and UTF-8 cannot.
Text = Annotated[str, Field(min_length=0)]


class Parameters(BaseModel):
    # A mistyped name would otherwise run another search than the one meant.
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A form sends its empty boxes too."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value not in ("", [""])}


class QuestionRequest(Parameters):
    question: str = Field("", description="A whole question or a review's title.")
    population: Several[str] = Field(
        [], description="Who was studied. Repeat a part for alternatives.", examples=[["asthma"]]
    )
    intervention: Several[str] = Field([], description="What they were given.")
    comparator: Several[str] = Field([], description="The other arm; it ranks.")
    outcome: Several[str] = Field([], description="What was measured; it ranks.")
    read: Several[str] = Field([], description="TERM=ID reads a term as that concept, and TERM= as its words alone.")
    replace: Several[str] = Field([], description="TERM=ID searches for that concept in place of the term's words.")
    move: Several[str] = Field([], description="TERM=PART moves a term to another part, as in pain=outcome.")
    drop: Several[str] = Field([], description="Leaves a term out. TERM is always a term's `key`, or its words.")
    add: Several[str] = Field([], description="TERM=WORDS also accepts that wording of the term.")
    hops: int = Field(0, description="Add concepts within this many links in the vocabulary.")
    require: Several[Slot] = Field([], description="Make this part filter.")
    strict: bool = Field(False, description="Only records with each term in its role.")
    likely: bool = Field(True, description="Also find records that seem to say the same in other words.")
    since: int | None = Field(None, description="Published in or after this year.")
    until: int | None = Field(None, description="Published in or before this year.")
    design: Several[Design] = []
    sex: Sex | None = None
    age: Several[AgeGroup] = []
    min_sample_size: int | None = None
    max_sample_size: int | None = None
    only: Several[str] = Field(
        [], description="NAME:VALUE keeps just the records of one count, such as design:cohort or year:unknown."
    )
    annotated: Several[str] = Field(
        [], description="FACET:ID keeps the records annotated with that very concept: a facet's value or a map's cell."
    )
    sort: Sort = Sort.RELEVANCE

    def as_question(self, *, partial: bool = False) -> Question:
        return question_from(**self.model_dump(include=set(QuestionRequest.model_fields)), partial=partial).checked()


class SearchRequest(QuestionRequest):
    limit: Limit = 20
    cursor: str | None = Field(None, description="The `next` of the page before, with the same search.")
    partial: bool = Field(True, description="Rank partial matches too, as `search --limit` does.")
    facets: int = Field(10, ge=0, le=100, description="How many concepts to count for each facet; 0 for no counts.")
    explain: bool = Field(False, description="Give each hit its `explanation`, `annotation` and `text`.")


class MapRequest(QuestionRequest):
    rows: int = Field(12, ge=1, le=50, description="The commonest interventions.")
    columns: int = Field(10, ge=1, le=30, description="The commonest outcomes.")


class RecordRequest(Parameters):
    id: str = Field(description="A record's id, former id or DOI.", examples=["example-01"])


class WhyNotRequest(QuestionRequest, RecordRequest):
    pass


class SearchExportRequest(QuestionRequest):
    format: Format = "ris"
    by_study: bool = Field(False, description="Put the reports of each study together.")


class SimilarRequest(Parameters):
    id: list[str] = Field(
        min_length=1, max_length=100, description="Ids or DOIs of known trials.", examples=[["example-01"]]
    )
    limit: Limit = 20


class CompletionRequest(Parameters):
    prefix: str = Field("", max_length=200, examples=["hypert"])
    limit: int = Field(8, ge=1, le=50)


class ConceptsRequest(Parameters):
    text: str = Field(description="A term or a concept id.", examples=["beta blockers"])


class SuggestRequest(QuestionRequest):
    syntax: TargetSyntax = TargetSyntax.OVID
    seeds: Text = Field("", description="Ids or DOIs of records that the draft must find.")


class StrategyText(Parameters):
    text: Text = Field("", examples=["1 exp Asthma/\n2 wheez*.ti,ab.\n3 1 or 2"])
    syntax: Syntax | None = Field(None, description="Left out, it is recognised.")


class TranslateRequest(StrategyText):
    to: TargetSyntax


class StrategyRequest(StrategyText):
    predicted: bool = Field(False, description="Let annotations stand in for the headings that a record lacks.")


class RunRequest(StrategyRequest):
    line: int | None = Field(None, description="The line whose records are wanted; by default the last.")


class CheckRequest(StrategyRequest):
    seeds: list[Text] = Field([], max_length=MAX_SEEDS, description="Ids or DOIs of records that it ought to find.")


class StrategyExportRequest(RunRequest):
    format: Format = "ris"


class AnnotateRequest(Parameters):
    title: Text = ""
    abstract: Text = Field("", examples=["We randomised 120 children with asthma to budesonide or placebo."])


def refuse_repeats(names: Iterable[str]) -> None:
    """Of a parameter that is no list, only the last value would be used, and another search run than the one meant."""
    fields = QuestionRequest.model_fields | SimilarRequest.model_fields
    for name, count in Counter(names).items():
        if count > 1 and not (name in fields and get_origin(fields[name].annotation) is list):
            raise UsageError(f"{name[:100]!r} is given {count} times; give it once.")
