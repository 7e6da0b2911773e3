"""What a request about a review may say."""

from typing import Annotated, Any, Literal, get_origin

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, field_validator

from picodex.api.export import Format
from picodex.api.screening import MAX_REASONS, Decision, Result, Stage
from picodex.web.requests import Limit, Parameters, QuestionRequest, StrategyRequest, Text

# The library has the real limit on a reviewer's name.
Reviewer = Annotated[Text, Field(description="Named reviewers screen independently, blind to each other.")]


class NewReview(Parameters):
    name: Text = Field(examples=["asthma"])
    question: QuestionRequest | None = None
    strategy: StrategyRequest | None = None

    @field_validator("question", mode="before")
    @classmethod
    def _with_lists(cls, given: Any) -> Any:
        """As in a search's address, one value stands for a list of one."""
        if not isinstance(given, dict):
            return given
        lists = {name for name, field in QuestionRequest.model_fields.items() if get_origin(field.annotation) is list}
        return {name: [value] if name in lists and isinstance(value, str) else value for name, value in given.items()}


class SettingsChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    criteria: Text | None = None
    reasons: list[Text] | None = Field(None, max_length=MAX_REASONS, description="For excluding.")
    divided: bool | None = Field(None, description="Named reviewers share out the records.")


class StatusRequest(Parameters):
    reviewer: Reviewer = ""


class NextRequest(StatusRequest):
    limit: Limit = 10
    stage: Stage = Stage.ABSTRACT


class VotesRequest(Parameters):
    reviewer: Text | None = Field(None, description="Left out, everyone's.")
    limit: Limit = 50
    before: int | None = Field(None, description="Only votes with a lower number, to get the next page.")


class NewVote(StatusRequest):
    id: Text
    decision: Decision
    stage: Stage = Stage.ABSTRACT
    reason: Text = ""
    ruling: bool = Field(False, description="Override the earlier votes, to settle a conflict.")
    request: str = Field(
        pattern=r"^[\w-]{8,100}$", description="A random key for this decision. Sent again, it adds nothing."
    )


class UndoRequest(Parameters):
    number: int = Field(ge=1, lt=2**53, description="The vote's number.")


class ImportRequest(StatusRequest):
    file: Text = Field(max_length=255, description="The file's name. Covidence's says which list it is.")
    content: Base64Bytes = Field(description="The file's bytes, in Base64. It may be zipped, or an Excel workbook.")
    decision: Decision | None = Field(None, description="Give every record this decision.")
    stage: Stage | None = None


class ExportRequest(StatusRequest):
    only: list[Result] = Field([], max_length=len(Result), description="Left out, all that have a decision.")
    stage: Stage | None = None
    format: Format = "ris"


class FlowRequest(Parameters):
    format: Literal["json", "svg", "csv"] = "json"


class TableRequest(Parameters):
    format: Literal["json", "md", "csv"] = "json"
