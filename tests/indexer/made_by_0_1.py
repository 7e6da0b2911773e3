"""Make a format-1 index and a saved search. `test_upgrade.py` runs this inside release 0.1.0, whose names it uses.

The arguments are the index's location and a scratch folder. It prints what the index holds. The records are invented.
"""

import json
import shutil
import sys
from pathlib import Path

import msgspec

import picodex
from picodex.engine import open_engine
from tests.indexer.library import article, deletion, index, jsonl, pubmed, ris, setup, stored
from tests.indexer.services import serving

location, folder = sys.argv[1], Path(sys.argv[2])
(files := folder / "files").mkdir()

vocabulary = shutil.copytree(picodex.Vocabulary.bundled().folder, files / "vocabulary")
header = json.loads((vocabulary / "vocabulary.json").read_text())
(vocabulary / "vocabulary.json").write_text(json.dumps({**header, "name": "Our own", "fingerprint": "ours"}))

titles = {
    1: "A trial of inhaled placebo for invented asthma",
    2: "A trial of walking for imaginary knee pain",
    3: "A trial of tea for fictional insomnia",
    4: "A trial that is removed",
}
articles = (article(pmid, title, doi=f"10.1000/{pmid}") for pmid, title in titles.items())
index(location, pubmed(files / "pubmed26n0001.xml", *articles, deletion(5)), vocabulary=vocabulary)
copies = [{"TI": titles[pmid], "PY": "2020", "DO": f"10.1000/{pmid}", "AB": f"Only copy {pmid}."} for pmid in (1, 2)]
others = [{"TI": "Tea at night, under another name"}, {"TI": "Surgery of the imaginary gland", "DO": "10.1000/1"}]
index(location, ris(files / "embase.ris", *copies, *others), source="Embase")
index(
    location,
    jsonl(files / "own.jsonl", {"id": "essay", "title": "An essay", "abstract": "Thoughts. " * 60}),
    trials_only=True,
)
(renamed,) = (entry.id for entry in stored(location).values() if entry.record.title == others[0]["TI"])
picodex.merge_records(location, "3", renamed, setup())
picodex.split_record(location, "2", setup=setup(), source="Embase")
picodex.remove(location, "4", setup())
with serving() as services:
    services.articles = {7: {"title": "An asthma trial that was fetched", "edat": "2020-01-01", "mdat": "2020-01-01"}}
    patience = picodex.Patience(interval=0)
    picodex.sync_pubmed(location, setup(), queries="asthma", eutils_url=services.url, patience=patience)

saved = picodex.SavedSearches(folder / "saved")
saved.add("mine", "1. asthma.ti.")
with picodex.open_index(location) as opened:
    saved.run("mine", opened, folder / "first.ris")

with open_engine(location).snapshot() as snapshot:
    notes = {name: snapshot.note(name).decode() for name in snapshot.note_names("indexer/")}
held = {"entries": stored(location), "notes": notes, "counts": picodex.source_counts(location)}
held["doubts"] = [(pair.one.id, pair.other.id) for pair in picodex.doubtful_pairs(location)]
shutil.rmtree(files)
sys.stdout.buffer.write(msgspec.json.encode(held))
