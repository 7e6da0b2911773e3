"""The participants' sex. Filters drop records by it, so a doubtful one is left unknown."""

import re

import numpy as np

from picodex.annotations import Sex
from picodex.selector.candidates.document_features import DocumentFeatures
from picodex.selector.settings import WORD_CLASSES
from picodex.selector.text.wordlists import SEX_WORDS

_POPULATION, _SEX = WORD_CLASSES.index("population"), WORD_CLASSES.index("sex")
_SEXES = {
    **dict.fromkeys(("woman", "women", "female", "females", "girl", "girls"), Sex.FEMALE),
    **dict.fromkeys(("men", "male", "males", "boy", "boys"), Sex.MALE),
}
_SHARE_BEFORE = re.compile(
    r"(?:%\W{0,3}(?:\w+ ){0,4}|\b(?:were|was|are|mostly|mainly|predominantly|including|whom|majority) (?:\w+ )?"
    r"|[(\[;][^()]{0,25}|(?:patients|subjects|participants|adults|children|volunteers)[,:] (?:\w+ ){1,2})$"
)
_SHARE_AFTER = re.compile(r"\W{0,3}(?:sex|gender|\d+(?:\.\d)?\s?%|n ?=)")


def find_sex(features: DocumentFeatures) -> Sex | None:
    """One sex alone only where the other is never named, and this one is never given as a share."""
    text, tokens = features.document.text, features.document.tokens
    named, enrolled, shared = set(), set(), False
    for place in np.flatnonzero(tokens.listed(SEX_WORDS)).tolist():
        if sex := _SEXES.get(tokens.words[place].lower()):
            named.add(sex)
            if (
                not features.negated[place]
                and max(features.beliefs[place, _SEX], features.beliefs[place, _POPULATION]) > 0.5
            ):
                enrolled.add(sex)
            start, end = tokens.starts[place], tokens.ends[place]
            shared |= bool(_SHARE_BEFORE.search(text, max(start - 45, 0), start) or _SHARE_AFTER.match(text, end))
    if len(enrolled) == 2:
        return Sex.BOTH
    return enrolled.pop() if enrolled and enrolled == named and not shared else None
