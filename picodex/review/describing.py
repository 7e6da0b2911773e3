"""A search's limits, filters and terms in words, fixed when it is run so that a report never has to run it again."""

from collections.abc import Iterator

from picodex.query.explain.summary import Account
from picodex.query.question import Question
from picodex.strategy import filters
from picodex.strategy.compile import needed_field
from picodex.strategy.tree import Filter, Strategy, walk, written


def strategy_limits(strategy: Strategy) -> Iterator[str]:
    for line in strategy.lines:
        if any(map(needed_field, walk(line.node, written))):
            yield f"Line {line.number}: {line.text}"


def strategy_filters(strategy: Strategy) -> Iterator[str]:
    for line in strategy.lines:
        for node in walk(line.node, written):
            if isinstance(node, Filter) and node.name == filters.CLASSIFIER:
                yield f"Line {line.number}: picodex's trial classifier, a trained model and not a validated filter."
            elif isinstance(node, Filter) and (known := filters.definition(node.name)) and known.source:
                yield f"Line {line.number}: {node.name}, from: {known.source.rstrip('.')}."


def question_limits(question: Question, account: Account) -> Iterator[str]:
    values = {
        "Published since": question.since,
        "Published until": question.until,
        "Designs": ", ".join(question.designs),
        "Sex": question.sex,
        "Ages": ", ".join(question.ages),
        "Least sample size": question.min_sample_size,
        "Greatest sample size": question.max_sample_size,
        **{f"Only records whose {trait.words} is": " or ".join(values) for trait, values in question.only.items()},
        **{f"Only records whose {facet} was read as": " and ".join(ids) for facet, ids in question.annotated.items()},
        "Only records with each term in its role": "yes" * question.strict,
        "Likely matches, which say the same in other words, left out": "" if question.likely else "yes",
    }
    yield from (f"{name}: {value}" for name, value in values.items() if value)
    yield from (f"Kept because their {name} is unknown: {count:,}" for name, count in account.unknown.items() if count)


def question_terms(account: Account) -> Iterator[str]:
    for term in account.terms:
        concept = f"{term.concept.name} ({term.concept.id}) and all under it, or " if term.concept else ""
        corrected = f" (corrected by the searcher: {', '.join(term.corrections)})" if term.corrections else ""
        yield f'{term.slot}, {term.use}: "{term.text}", met by {concept}its words{corrected}'
    if account.likely:
        yield f"Likely matches, which lack a term but which a model judged to mean the same: {account.likely:,}"
