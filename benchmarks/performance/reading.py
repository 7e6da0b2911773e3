"""Time what reads an index: each operation through each interface, a busy server, and large exports."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import httpx

import picodex
from benchmarks.performance.operations import READING, options
from benchmarks.performance.processes import run, serving
from picodex.engine.fields import Key
from picodex.engine.plan import Terms

POSTED = ("/strategy/run", "/strategy/check", "/strategy/export", "/strategy/translate", "/annotate")
CLIENTS, BUSY_SECONDS = 8, 20
DECISIONS, SCREENING_TURNS = 2000, 10
SCREENING = "`screen next`, 10 records"
PAGE_SEARCH = "Search, as the page asks"
AS_THE_PAGE = {"explain": "true", "partial": "false", "limit": "10"}


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def ask(client, path, parameters):
    reply = client.post(path, json=parameters) if path in POSTED else client.get(path, params=parameters)
    reply.raise_for_status()


def client_of(address):
    return httpx.Client(base_url=f"{address}/api", timeout=None)


def cached(location):
    """Read a folder's files, so that the disk is not what is timed."""
    for path in filter(Path.is_file, Path(location).rglob("*")):
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 22):
                pass


def each_operation(location, inputs, share=1):
    """Seconds for every case, by operation and interface. Python and HTTP first answer a case that is not timed.

    A question that was asked before is quicker, so each operation gets an index and a server that have seen none.
    `share` is the part of each operation's cases to take.
    """
    with picodex.open_index(location) as index, index.view() as view:
        ids = list(islice(view.snapshot.ids(Terms(Key.HAS, ("trial",))), 31))
    kinds = {
        "questions": inputs.questions,
        "strategies": inputs.strategies,
        "ids": ids,
        "questions with ids": list(zip(inputs.questions, ids, strict=False)),
    }
    seconds = {operation.name: {} for operation in READING}
    for name, kind, most, command, python, http in READING:
        most = max(round(share * most), 1)
        cases, warm_up = kinds[kind][:-1][:most], kinds[kind][-1]
        cached(location)
        with picodex.open_index(location) as index:
            python(index, warm_up)
            seconds[name]["Python"] = [timed(python, index, case) for case in cases]
        if http:
            with serving(location) as address, client_of(address) as client:
                ask(client, *http(warm_up))
                seconds[name]["HTTP"] = [timed(ask, client, *http(case)) for case in cases]
        if command:
            few = cases[: max(3, most // 10)]
            seconds[name]["CLI"] = [run(*command(case), "--index", location)["seconds"] for case in few]
    return seconds


def saved_searches(location, inputs):
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "`saved add`": ["add", "review", *options(inputs.questions[0])],
            "`saved run`": ["run", "review", "--output", f"{folder}/first.ris", "--index", location],
            "`saved run --new`": ["run", "review", "--new", "--output", f"{folder}/new.ris", "--index", location],
            "`saved list`": ["list"],
            "`saved show`": ["show", "review", "--format", "ris", "--index", location],
            "`saved compare`": ["compare", "review"],
            "`saved report`": ["report", "review"],
        }
        return {name: {"CLI": [run("saved", *rest, "--folder", folder)["seconds"]]} for name, rest in commands.items()}


def screening(location, inputs):
    """Seconds for the next ten records of a review that is well under way. Before each turn ten more are decided."""
    seconds = {"Python": [], "HTTP": [], "CLI": []}
    with (
        tempfile.TemporaryDirectory() as folder,
        picodex.open_index(location) as index,
        serving(location, "--folder", folder) as address,
        client_of(address) as client,
    ):
        saved = picodex.SavedSearches(Path(folder))
        saved.add("review", picodex.Question(**inputs.questions[0]))
        with saved.screening("review", index) as review:
            ids = [hit.id for hit in review.next(min(DECISIONS, picodex.status(location).records // 2))]
            review.decide(included := ids[:450:3], "include")
            review.decide([other for other in ids if other not in included], "exclude")
            ask(client, "/reviews/review/next", {})
            hits = review.next(10)
            for _ in range(SCREENING_TURNS):
                review.decide(hits[0].id, "include")
                review.decide([hit.id for hit in hits[1:]], "exclude")
                start, hits = time.perf_counter(), review.next(10)
                seconds["Python"].append(time.perf_counter() - start)
                seconds["HTTP"].append(timed(ask, client, "/reviews/review/next", {}))
                command = ["screen", "next", "review", "--limit", 10, "--folder", folder, "--index", location]
                seconds["CLI"].append(run(*command)["seconds"])
    return {SCREENING: seconds}


def busy_server(location, inputs):
    """Seconds for each request, while several clients search without pause and another types ten keys a second."""

    def keep_asking(address, requests, pause=0):
        until, seconds = time.perf_counter() + BUSY_SECONDS, []
        with client_of(address) as client:
            while time.perf_counter() < until:
                seconds.append(timed(ask, client, *next(requests)))
                time.sleep(pause)
        return seconds

    words = [max(question["intervention"].split(), key=len) for question in inputs.questions]
    keys = cycle([("/complete", {"prefix": word[:n]}) for word in words for n in range(2, len(word))])
    found = {}
    for name, extra in (("Search, with the API's defaults", {}), (PAGE_SEARCH, AS_THE_PAGE)):
        searches = cycle([("/search", question | extra) for question in inputs.questions])
        with serving(location) as address, ThreadPoolExecutor(CLIENTS + 1) as clients:
            typing = clients.submit(keep_asking, address, keys, 0.1)
            searching = [clients.submit(keep_asking, address, searches) for _ in range(CLIENTS)]
            found[name] = [seconds for client in searching for seconds in client.result()]
    return found | {"Completion, meanwhile": typing.result()}


def exports(location):
    """Whole results of broad questions: one of some 100,000 hits in each format, and a larger one for its memory."""
    found = []
    with picodex.open_index(location) as index, tempfile.TemporaryDirectory() as folder:
        for question, formats in (
            ({"intervention": "placebo"}, ("jsonl", "ris", "csv", "nbib")),
            ({"intervention": "organic chemicals"}, ("ris",)),
        ):
            hits = index.search(picodex.Question(**question)).account.total
            for format_ in formats:
                cached(location)
                output = Path(folder, f"hits.{format_}")
                took = run("search", *options(question), "--all", "--output", output, "--index", location)
                if sum(1 for _ in picodex.read_records(output)) != hits:
                    raise RuntimeError(f"The {format_} export does not hold all {hits:,} hits.")
                found.append({"hits": hits, "format": format_, **took})
    return found


def without_an_index(inputs):
    """Seconds through each interface, by operation."""
    thousand, strategy = inputs.thousand(), inputs.strategies[0]
    records, annotator = list(picodex.read_records(thousand)), picodex.load_annotator()
    text = strategy.read_text(encoding="utf-8")
    translations = {f"`strategy translate --to {to}`": to for to in ("pubmed", "embase", "scopus")}
    operations = {
        "`--help`": (["--help"], None),
        "`convert`, 1,000 records to RIS": (
            ["convert", thousand, "--format", "ris"],
            (picodex.convert, thousand, "ris", inputs.work / "converted.ris"),
        ),
        "`annotate`, 1,000 records": (["annotate", thousand, "--format", "jsonl"], (annotator.annotate, records)),
        **{
            name: (["strategy", "translate", strategy, "--to", to], (picodex.translate_strategy, text, to))
            for name, to in translations.items()
        },
        "`strategy filters`": (["strategy", "filters"], (picodex.trial_filters,)),
    }
    seconds = {
        name: {"CLI": [run(*command)["seconds"] for _ in range(3)]}
        | ({"Python": [timed(*call) for _ in range(3)]} if call else {})
        for name, (command, call) in operations.items()
    }
    with serving(inputs.work / "thousand") as address, client_of(address) as client:
        passages = [{"title": record.title, "abstract": record.abstract} for record in records[-30:]]
        seconds["Annotating one abstract"] = {"HTTP": [timed(ask, client, "/annotate", each) for each in passages][1:]}
        for name, to in translations.items():
            request = ("/strategy/translate", {"text": text, "to": to})
            seconds[name]["HTTP"] = [timed(ask, client, *request) for _ in range(3)]
    return seconds
