"""Training topics with many relevant records, made from NLM's indexing of the pool.

The public training topics have one or two relevant records each, and a real review has tens. Here a topic is a
condition and a treatment that NLM often assigned together, and its relevant records are those indexed under both.
"""

import gzip
import json
import random
from collections import Counter, defaultdict
from functools import cache
from itertools import product
from pathlib import Path

from picodex import Question
from picodex.vocabulary import Vocabulary
from picodex.vocabulary.keys import natural_order
from picodex.vocabulary.semantic_types import CONDITION, DEVICE, PROCEDURE, has_type

FEWEST_RELEVANT, MOST_RELEVANT = 5, 100
MOST_OF_A_HEADING = 3  # Topics. A few conditions fill most of the pool.


def indexed_topics(pool: Path, vocabulary: Vocabulary, count: int) -> tuple[list[tuple[Question, set[str]]], set[str]]:
    """Each question with its relevant records; and all the records that NLM indexed, as no others are judged."""
    heading = cache(vocabulary.heading)

    @cache
    def is_treatment(concept: str) -> bool:
        is_drug = vocabulary.classes(concept) or vocabulary.members(concept)
        return bool(is_drug) or has_type(vocabulary, concept, PROCEDURE + DEVICE)

    under, together, judged = defaultdict(set), Counter(), set()
    with gzip.open(pool, "rt", encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            names = {
                name.split("/")[0].lstrip("*") for name in record.get("mesh") or record.get("mesh_descriptors") or ()
            }
            judged.update([record["id"]] if names else ())
            concepts = set(filter(None, map(heading, names))) if "Humans" in names else set()
            for above in set().union(*map(vocabulary.covering, concepts)):
                under[above].add(record["id"])
            conditions = [concept for concept in concepts if has_type(vocabulary, concept, CONDITION)]
            together.update(product(conditions, filter(is_treatment, concepts)))

    rng, topics, uses = random.Random(0), [], Counter()
    pairs = sorted(pair for pair, records in together.items() if records >= FEWEST_RELEVANT)
    for pair in rng.sample(pairs, len(pairs)):
        relevant = under[pair[0]] & under[pair[1]]
        if len(relevant) <= MOST_RELEVANT and max(uses[concept] for concept in pair) < MOST_OF_A_HEADING:
            uses.update(pair)
            population, intervention = (natural_order(vocabulary.name_of(concept)) for concept in pair)
            topics.append((Question(population=population, intervention=intervention), relevant))
    return topics[:count], judged
