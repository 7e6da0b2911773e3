"""Searching by the comparator arm, in invented records with their arms written out."""

import pytest
from msgspec.structs import replace

from picodex.annotations import Arm, ArmRole, Traits
from picodex.api.search import open_index
from picodex.engine import open_engine
from picodex.query.question import Question
from picodex.schema.catalogue import describe
from picodex.schema.documents import DocumentBuilder
from picodex.vocabulary import Vocabulary
from tests.locations import fresh_location
from tests.query.conftest import entry


def trial(id, tested, compared, traits=None):
    title = f"{tested} versus {compared} for stroke"
    made = entry(id, title, "stroke", tested, traits=traits)
    arms, selected = [], ()
    for role, name in zip(ArmRole, (tested, compared), strict=True):
        concepts = entry(id, title, intervention=name).annotation.concepts["intervention"]
        arms.append(Arm(role, title.index(name), title.index(name) + len(name), tuple(c.id for c in concepts)))
        selected += concepts
    concepts = made.annotation.concepts | {"intervention": selected}
    return replace(made, annotation=replace(made.annotation, concepts=concepts, arms=tuple(arms)))


@pytest.fixture(scope="module", params=["folder", "server"])
def index(request, tmp_path_factory):
    trials = [
        trial("a-tested", "warfarin", "aspirin", Traits(max_age=18)),
        trial("b-compared", "aspirin", "warfarin", Traits(min_age=18)),
        trial("c-unnamed", "aspirin", "zorblaxing", Traits(min_age=12, max_age=25)),
    ]
    with fresh_location(request.param, tmp_path_factory.mktemp("arms")) as location:
        engine, builder = open_engine(location), DocumentBuilder(Vocabulary.bundled())
        with engine.writer() as writer:
            describe(writer, Vocabulary.bundled(), "written-out")
            writer.put(builder.document(replace(made, sequence=n)) for n, made in enumerate(trials, 1))
            writer.commit()
        engine.close()
        with open_index(location) as opened:
            yield opened


def matches(index, **parts):
    return {hit.id: hit.match for hit in index.search_all(Question(**parts)) if hit.match in ("full", "possible")}


@pytest.mark.parametrize("comparator", ["warfarin", "anticoagulants"])
def test_a_required_comparator_is_met_fully_only_by_the_comparator_arm(index, comparator):
    found = matches(index, population="stroke", comparator=comparator, require=("comparator",))
    assert found == {"b-compared": "full", "a-tested": "possible"}


def test_a_comparator_without_a_concept_is_met_by_its_words(index):
    assert matches(index, comparator="zorblaxing", strict=True) == {"c-unnamed": "full"}


def test_a_comparator_ranks_by_its_arm(index):
    assert index.search(Question(population="stroke", comparator="warfarin")).hits[0].id == "b-compared"


def test_an_intervention_is_met_by_either_arm(index):
    assert matches(index, intervention="warfarin") == {"a-tested": "full", "b-compared": "full"}


def test_ages_that_end_where_a_group_starts_are_outside_it(index):
    assert set(matches(index, population="stroke", ages=("adult",))) == {"b-compared", "c-unnamed"}
    assert set(matches(index, population="stroke", ages=("adolescent",))) == {"a-tested", "c-unnamed"}
