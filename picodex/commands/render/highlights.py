"""Key sentences and keywords coloured by class, as in Figure 1 of Zhao et al. (2012)."""

from collections.abc import Iterable

from rich.text import Text

from picodex.annotations import Annotation
from picodex.commands.render.terminal import printable

# Later ones are drawn over earlier ones.
_WORD_STYLES = {
    "population": "green",
    "intervention": "bold cyan",
    "outcome": "magenta",
    "study_design": "bold blue",
    "condition": "bold green",
    "sample_size": "bold underline green",
    "age": "bold yellow",
    "sex": "bold red",
    "race": "bold underline yellow",
}
_SENTENCE_TAGS = {
    "research_goal": ("G", "reverse yellow"),
    "study_design": ("D", "reverse blue"),
    "patient": ("P", "reverse green"),
    "intervention": ("I", "reverse cyan"),
    "result": ("R", "reverse magenta"),
}


def marked(text: str, annotation: Annotation) -> Text:
    """The text with a legend. A key sentence follows the letters of its classes, and the others are dimmed."""
    coloured = Text(printable(text))
    for label, style in _WORD_STYLES.items():
        for span in annotation.spans:
            if span.label == label:
                coloured.stylize(style, span.start, span.end)
    sentences = annotation.sentences
    shown, *pieces = coloured.divide(sentence.start for sentence in sentences)
    for sentence, piece in zip(sentences, pieces, strict=True):
        tags = [tag for label, tag in _SENTENCE_TAGS.items() if label in sentence.labels]
        if tags:
            shown.append_text(Text.assemble("[", *tags, "] "))
        elif sentence is not sentences[0]:
            piece.style = "dim"
        shown.append_text(piece)
    shown.rstrip()
    words = _legend("Words", (Text(label.replace("_", " "), style) for label, style in _WORD_STYLES.items()))
    keys = (Text.assemble(tag, f" {label.replace('_', ' ')}") for label, tag in _SENTENCE_TAGS.items())
    return Text.assemble(shown, "\n\n", words, "\n", _legend("Sentences", keys))


def _legend(title: str, keys: Iterable[Text]) -> Text:
    return Text.assemble((f"{title}: ", "dim"), Text(", ").join(keys))
