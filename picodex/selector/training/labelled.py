"""A user's own labelled JSON Lines. A bad label is refused with its file and line, before any training."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

import msgspec

from picodex.annotations import Facet
from picodex.errors import PicodexError
from picodex.formats.archives import Stream, unpack
from picodex.formats.decoding import decode
from picodex.formats.input_file import TOO_LARGE, InputFile
from picodex.records import MAX_RECORD_BYTES
from picodex.selector.settings import SENTENCE_LABELS, SPAN_LABELS
from picodex.selector.training.examples import Example
from picodex.vocabulary import Vocabulary

_LETTERS = {"P": "population", "I": "intervention", "C": "intervention", "O": "outcome"}


class _Span(msgspec.Struct):
    start: int
    end: int
    label: str


class _Sentence(msgspec.Struct):
    start: int
    end: int
    labels: list[str]


class _Line(msgspec.Struct):
    title: str | None = None
    abstract: str | None = None
    text: str | None = None
    population: list[str] | None = None
    intervention: list[str] | None = None
    outcome: list[str] | None = None
    spans: list[_Span] | None = None
    span_labels: list[str] | None = None
    sentences: list[_Sentence] | None = None
    sentence_labels: list[str] | None = None
    is_rct: bool | None = None


def read_labelled(path: Path, vocabulary: Vocabulary) -> list[Example]:
    """Unless a line lists the classes that were looked for, they are those that its file marks anywhere."""
    lines = list(_lines(path))
    if not lines:
        raise PicodexError(f"{path} holds no labelled records.")
    spans = {_LETTERS.get(span.label, span.label) for _, line in lines for span in line.spans or ()}
    sentences = {label for _, line in lines for sentence in line.sentences or () for label in sentence.labels}
    used = (
        [label for label in SPAN_LABELS if label in spans],
        [label for label in SENTENCE_LABELS if label in sentences],
    )
    examples = []
    for place, line in lines:
        try:
            examples.append(_example(line, *used, vocabulary))
        except ValueError as error:
            raise PicodexError(f"{place}: {error}.") from error
    if not any(e.concepts or e.study or e.words.scopes or e.sentences.scopes for e in examples):
        raise PicodexError(f"{path} has no labels: give population, intervention, outcome, spans, sentences or is_rct.")
    return examples


def _lines(path: Path) -> Iterator[tuple[str, _Line]]:
    for part in unpack(path):
        if not isinstance(part, Stream):
            raise PicodexError(f"{part.name} is a spreadsheet, and labels are read from JSON Lines.")
        for number, text in enumerate(InputFile(part.name, chunks=decode(part.blocks, name=part.name)).lines(), 1):
            place = f"{part.name}, line {number}"
            try:
                if text.strip():
                    _refuse_misspelt(place, msgspec.json.decode(text, type=dict[str, msgspec.Raw]))
                    yield place, msgspec.json.decode(text, type=_Line, strict=False)
            except (msgspec.DecodeError, RecursionError) as error:
                raise PicodexError(f"{place}: not a labelled record ({error}).") from error


def _refuse_misspelt(place: str, fields: Iterable[str]) -> None:
    """Other fields are the user's own, but a misspelt one would silently drop its labels."""
    for field in sorted(set(fields) - set(_Line.__struct_fields__)):
        if meant := get_close_matches(field.lower(), _Line.__struct_fields__, 1, 0.9):
            raise PicodexError(f"{place}: there is no field {field!r}; write {meant[0]!r}.")


def _example(line: _Line, span_labels: list[str], sentence_labels: list[str], vocabulary: Vocabulary) -> Example:
    given = line.text if line.text is not None else f"{line.title or ''}\n\n{line.abstract or ''}"
    if not given.strip():
        raise ValueError("the record has no title, abstract or text")
    if len(given.encode(errors="replace")) > MAX_RECORD_BYTES:
        raise ValueError(TOO_LARGE)
    shift = 0 if "\n\n" in given else 2  # A text with no blank line has no title.
    text = "\n" * shift + given
    example = Example(text[:200], text, text.index("\n\n"))

    def placed(mark: _Span | _Sentence) -> tuple[int, int]:
        if not 0 <= mark.start < mark.end <= len(given):
            raise ValueError(f"the range {mark.start} to {mark.end} is not inside the text of {len(given)} characters")
        return mark.start + shift, mark.end + shift

    if line.spans is not None:
        found = [(_known(_LETTERS.get(span.label, span.label), SPAN_LABELS), placed(span)) for span in line.spans]
        looked_for = span_labels if line.span_labels is None else [*line.span_labels, *(label for label, _ in found)]
        for label in dict.fromkeys(_LETTERS.get(label, label) for label in looked_for):
            example.mark_words(_known(label, SPAN_LABELS), [place for other, place in found if other == label])
    for sentence in line.sentences or ():
        looked_for = sentence_labels if line.sentence_labels is None else line.sentence_labels
        for label in dict.fromkeys([*looked_for, *sentence.labels]):
            example.mark_sentence(_known(label, SENTENCE_LABELS), *placed(sentence), label in sentence.labels)
    for facet in Facet:
        if (concepts := getattr(line, facet)) is not None:
            example.concepts[facet] = frozenset(_concept(concept, vocabulary) for concept in concepts)
    if line.is_rct is not None:
        example.study["randomised-trial"] = line.is_rct
    return example


def _known(label: str, labels: tuple[str, ...]) -> str:
    if label not in labels:
        raise ValueError(f"the label {label[:40]!r} is not one of {', '.join(labels)}")
    return label


def _concept(label: str, vocabulary: Vocabulary) -> str:
    if concept := vocabulary.current(label) or vocabulary.substance(label):
        return concept
    raise ValueError(f"{label[:60]!r} is neither an id nor a name in {vocabulary.name}")
