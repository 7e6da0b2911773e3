import json
import time
from contextlib import closing, nullcontext

import pytest

from picodex.api import indexing, sync
from picodex.api.indexing import IncompleteError
from picodex.api.status import status
from picodex.entries import Fate
from picodex.errors import UsageError
from picodex.http import Service
from picodex.indexer.sync import esearch, pubmed_query
from tests.indexer.library import Tiny, article, article_set, counts, deletion, index, setup, stored, titles
from tests.indexer.services import TODAY, serving

HASTY = sync.Patience(attempts=3, first_pause=0, interval=0)


@pytest.fixture
def services():
    with serving() as running:
        yield running


@pytest.fixture
def pubmed(services, folder):
    def run(options=None, **arguments):
        addresses = {"base_url": services.url, "eutils_url": services.url}
        return sync.sync_pubmed(folder, setup(**options or {}), patience=HASTY, **addresses, **arguments)

    return run


@pytest.fixture
def ctgov(services, folder):
    services.studies = {f"NCT0000000{n}": (f"Asthma study {n}", "2020-01-01") for n in range(1, 6)}
    return lambda **arguments: sync.sync_ctgov(folder, setup(), base_url=services.url, patience=HASTY, **arguments)


@pytest.fixture
def year(services, pubmed):
    """The index follows PubMed's files, though its first run found none."""
    with pytest.raises(IncompleteError, match="lists no PubMed files"):
        pubmed(everything=True)
    services.publish("baseline", "pubmed26n0001", article(1), article(2))
    services.publish("baseline", "pubmed26n0002", article(3))
    services.publish("updatefiles", "pubmed26n0003", article(1, "Revised", revised="2026-01-05"), deletion(2))


@pytest.fixture
def papers(services):
    services.articles = {n: {"title": f"asthma {n}", "edat": "2020-01-01", "mdat": "2020-01-01"} for n in (1, 2, 3, 4)}


def test_files_are_applied_in_order_and_only_once(services, year, pubmed, folder):
    assert counts(pubmed(max_files=1)) == {"added": 2}
    covered = status(folder)
    assert (covered.whole_pubmed, covered.sources[0].scope) == (False, "1 of the 2 files of the 2026 baseline")
    assert covered.stale(100_000)
    assert counts(pubmed()) == {"added": 1, "updated": 1, "deleted": 1}
    assert (titles(folder), status(folder).whole_pubmed) == ({"1": "Revised", "3": "Trial 3"}, True)
    assert (len(status(folder).stale(3)), status(folder).stale(100_000)) == (1, [])
    services.requests.clear()
    assert counts(pubmed()) == {}
    assert [request["path"] for request in services.requests] == ["/baseline/", "/updatefiles/"]
    assert not list((folder / "cache" / "downloads").iterdir())


def test_a_gap_fails_the_run_until_it_is_filled(services, year, pubmed, folder):
    services.publish("updatefiles", "pubmed26n0005", article(5))
    with pytest.raises(IncompleteError, match=r"lacks pubmed26n0004\.xml\.gz"):
        pubmed()
    assert sorted(titles(folder)) == ["1", "3"]
    services.publish("updatefiles", "pubmed26n0004", article(4))
    assert counts(pubmed()) == {"added": 2}


@pytest.mark.parametrize("page", [b"<html>Down for maintenance</html>", b""])
def test_a_listing_that_has_lost_its_files_fails_the_run(services, year, pubmed, page):
    pubmed()
    services.faults = [("updatefiles/", page)] * (3 if page else 1)
    with pytest.raises(IncompleteError, match="not a list of files" if page else "though number 3 exists"):
        pubmed()
    assert counts(pubmed()) == {}


def test_pubmed_is_whole_only_with_every_listed_file_and_an_update_file(services, pubmed, folder):
    services.publish("baseline", "pubmed26n0001", article(1))
    services.faults = [("updatefiles/", b"<html>Down for maintenance</html>")] * 3
    with pytest.raises(IncompleteError, match="not a list of files"):
        pubmed(everything=True)
    assert not status(folder).whole_pubmed
    assert (pubmed().added, status(folder).whole_pubmed, status(folder).sources[0].current_to) == (1, False, "")
    services.publish("baseline", "pubmed26n0002", article(2))
    for number in (3, 4):
        services.publish("updatefiles", f"pubmed26n000{number}", article(number))
    for whole in (False, False, True):
        pubmed(max_files=1)
        assert (status(folder).whole_pubmed, not status(folder).warnings) == (whole, whole)


def test_faults_are_retried_and_a_download_resumes(services, year, pubmed):
    services.faults = [("baseline/", 503), ("0001.xml.gz", "cut"), ("0002.xml.gz", b"garbled"), (".md5", 429)]
    assert pubmed().records == 2
    size = len(services.files["/baseline/pubmed26n0001.xml.gz"])
    assert [request["range"] for request in services.asked("0001.xml.gz")] == [None, f"bytes={size // 2}-"]


def test_a_file_with_a_wrong_checksum_is_never_applied(services, year, pubmed, folder):
    services.files["/baseline/pubmed26n0002.xml.gz"] += b"x"
    with pytest.raises(IncompleteError, match=r"failed 3 times \(its checksum is wrong\)"):
        pubmed()
    assert titles(folder) == {"1": "Trial 1", "2": "Trial 2"}


def test_a_file_indexed_by_hand_is_not_downloaded(services, year, pubmed, folder, tmp_path):
    (path := tmp_path / "pubmed26n0001.xml.gz").write_bytes(services.files["/baseline/pubmed26n0001.xml.gz"])
    index(folder, path)
    assert (pubmed().records, services.asked("0001.xml.gz")) == (2, [])
    indexing.remove(folder, "3", setup())
    assert pubmed(reread=True).added == 1


def test_a_filtered_pubmed_is_not_whole_until_it_is_read_again(services, year, pubmed, folder):
    services.publish("updatefiles", "pubmed26n0004", article(4, "On mice", "An essay."))
    assert (pubmed({"trials_only": True}).left_out, status(folder).whole_pubmed) == (1, False)
    assert (counts(pubmed()), status(folder).whole_pubmed) == ({}, False)
    assert (pubmed(reread=True).added, status(folder).whole_pubmed) == (1, True)


def test_a_new_baseline_replaces_the_old_once_it_is_known_to_be_whole(services, year, pubmed, folder):
    pubmed()
    services.files.clear()
    services.publish("baseline", "pubmed27n0001", article(1, "Revised", revised="2026-01-05"), article(7))
    warnings, annotator = [], Tiny()
    assert counts(pubmed({"on_warning": warnings.append, "annotator": annotator})) == {"unchanged": 1, "added": 1}
    assert ("vocabulary update" in warnings[0], annotator.seen, sorted(titles(folder))) == (
        True,
        ["7"],
        ["1", "3", "7"],
    )
    services.publish("updatefiles", "pubmed27n0002")
    assert counts(pubmed()) == {"deleted": 1}
    assert (sorted(titles(folder)), stored(folder)["3"].fate) == (["1", "7"], Fate.WITHDRAWN)


def test_a_search_is_remembered_and_later_runs_fetch_only_changes(services, papers, pubmed, folder):
    assert counts(pubmed(queries="asthma")) == {"added": 4}
    assert status(folder).sources[0].scope == 'the PubMed search "asthma"'
    assert (counts(pubmed()), len(services.asked("efetch.fcgi")), status(folder).stale(1)) == ({}, 1, [])
    services.articles[1] |= {"title": "asthma revised", "mdat": TODAY}
    services.articles[2] |= {"title": "no longer matching", "mdat": TODAY}
    services.articles[5] = {"title": "asthma, backdated", "edat": "1999-01-01", "mdat": "1999-01-01"}
    del services.articles[3]
    assert counts(pubmed()) == {"added": 1, "updated": 2, "deleted": 1}
    assert services.asked("efetch.fcgi")[-1]["id"] == "1,2,3,5"
    assert (sorted(titles(folder)), services.asked("/")) == (["1", "2", "4", "5"], [])
    sync.stop_following(folder, "asthma")
    assert (status(folder).queries, status(folder).records) == ([], 4)


def test_a_record_that_is_listed_but_not_sent_fails_the_run(services, papers, pubmed, folder):
    services.unsent = {2}
    with pytest.raises(IncompleteError, match="did not send"):
        pubmed(queries="asthma")
    assert "unfinished" in status(folder).warnings[0]
    services.unsent = set()
    assert (counts(pubmed()), services.asked("efetch.fcgi")[-1]["id"]) == ({"added": 1}, "2")


def test_errors_dressed_as_success_are_retried(services, papers, pubmed):
    services.faults = [
        ("esearch.fcgi", b'{"esearchresult": {"ERROR": "Search Backend failed"}}'),
        ("esearch.fcgi", b'{"esearchresult": {"count": "4", "idlist": ["1"]}}'),
        ("efetch.fcgi", b"<eFetchResult><ERROR>Try later</ERROR></eFetchResult>"),
        ("efetch.fcgi", "cut"),
    ]
    warnings = []
    assert pubmed({"on_warning": warnings.append}, queries="asthma xyzzy").added == 4
    assert "did not find xyzzy" in warnings[0]


def test_the_key_is_sent_but_never_shown(services, papers, pubmed, monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", "invented-key")
    services.faults = [("esearch.fcgi", 400)]
    with pytest.raises(IncompleteError, match="status 400") as failure:
        pubmed(queries="asthma")
    assert (services.requests[0]["api_key"], "invented-key" in str(failure.value)) == ("invented-key", False)


def test_a_search_past_the_limit_is_listed_whole(services):
    days = ("2001-01-01", *["2010-06-01"] * 6)
    services.articles = {n: {"title": "asthma", "edat": days[n % 7]} for n in range(1, 12_001)}
    with closing(Service(services.url, 0, HASTY)) as service:
        assert esearch.search(service, "asthma").idlist == list(map(str, services.articles))


def test_requests_keep_their_distance(services, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "monotonic", lambda: sum(pauses))
    monkeypatch.setattr(time, "sleep", pauses.append)
    services.faults = [("/", 503), ("/", 503)]
    with closing(Service(services.url, 0.5, sync.Patience())) as service:
        service.get("baseline/", bytes)
        service.get("baseline/", bytes)
    assert [pause for pause in pauses if pause] == [2, 4, 0.5]


def test_the_registry_is_paged_past_empty_pages_and_then_asked_for_changes(services, ctgov, folder):
    services.faults = [("studies", 429), ("studies", b"<html>Maintenance</html>")]
    assert counts(ctgov(queries="Asthma")) == {"added": 5}
    assert counts(ctgov()) == {}
    services.studies |= {"NCT00000001": ("Asthma, renamed", TODAY), "NCT00000009": ("Gout", TODAY)}
    assert counts(ctgov()) == {"updated": 1}
    before = stored(folder)
    assert (counts(ctgov()), stored(folder)) == ({"unchanged": 1}, before)
    assert ctgov(everything=True).records == 6


def test_a_short_answer_fails_and_the_next_run_asks_for_everything(services, ctgov, folder):
    services.overcount = 1
    with pytest.raises(IncompleteError, match="counts 6 studies but sent 5"):
        ctgov(everything=True)
    services.overcount = 0
    assert counts(ctgov()) == {"unchanged": 5}


NO_HITS = b'{"esearchresult": {"count": "0", "idlist": []}}'


@pytest.mark.parametrize("listed", [[], ["1"]])
def test_empty_answers_delete_nothing(services, papers, pubmed, folder, listed):
    pubmed(queries="asthma")
    before = stored(folder)
    answer = json.dumps({"esearchresult": {"count": len(listed), "idlist": listed}}).encode()
    services.faults = [("esearch.fcgi", answer)]
    services.unsent = set(services.articles)
    with pytest.raises(IncompleteError, match="holds no records" if listed else "nothing was deleted"):
        pubmed()
    services.unsent = set()
    assert (counts(pubmed()), stored(folder)) == ({}, before)


def test_a_search_may_be_told_that_it_rightly_finds_nothing(services, papers, pubmed):
    pubmed(queries="asthma")
    services.articles = {}
    assert (pubmed(reread=True).records, pubmed().records) == (4, 4)


def test_an_answer_that_lacks_a_listed_record_proves_no_deletion(services, papers, pubmed, folder):
    pubmed(queries="asthma")
    del services.articles[3]
    services.articles[1]["mdat"] = services.articles[2]["mdat"] = TODAY
    services.unsent = {2}
    with pytest.raises(IncompleteError, match="did not send"):
        pubmed()
    assert len(titles(folder)) == 4
    services.unsent = set()
    assert (pubmed().deleted, sorted(titles(folder))) == (1, ["1", "2", "4"])


def test_most_of_a_search_does_not_vanish_in_one_night(services, pubmed, folder):
    services.articles = {n: {"title": f"asthma {n}", "mdat": "2020-01-01"} for n in range(1, 10)}
    pubmed(queries="asthma")
    services.articles = {1: services.articles[1]}
    with pytest.raises(IncompleteError, match="no longer has 8 of the records"):
        pubmed()
    assert len(titles(folder)) == 9


def test_a_deletion_spares_the_users_own_file(services, papers, pubmed, folder, tmp_path):
    (path := tmp_path / "mine.xml").write_bytes(article_set(article(3, "asthma 3", revised="2020-01-01")))
    index(folder, path)
    pubmed(queries="asthma")
    del services.articles[3], services.articles[4]
    assert (pubmed().deleted, sorted(titles(folder))) == (1, ["1", "2", "3"])
    (source,) = status(folder).sources
    assert (source.scope, source.files) == ('the PubMed search "asthma"; the imported file mine.xml', ["mine.xml"])
    assert source.synced_at >= source.read_at > ""


def test_the_newest_date_is_that_of_publication_among_the_records_held(folder, tmp_path):
    years = {1: "1978", 2: "1976", 3: "2999"}
    parts = (article(pmid, revised="2019-05-06").replace(">2020<", f">{year}<") for pmid, year in years.items())
    (path := tmp_path / "old.xml").write_bytes(article_set(*parts))
    index(folder, path)
    assert [(source.newest, source.synced_at) for source in status(folder).sources] == [("1978", "")]
    indexing.remove(folder, "1", setup())
    assert status(folder).sources[0].newest == "1976"


def test_revisions_are_asked_for_again_after_an_empty_answer(services, papers, pubmed, monkeypatch):
    pubmed(queries="asthma")
    services.articles[1] |= {"title": "asthma revised", "mdat": TODAY}
    monkeypatch.setattr(pubmed_query, "overlap_day", lambda: "2100-01-01")
    services.faults = [("esearch.fcgi", services.esearch({"term": "asthma"})), ("esearch.fcgi", NO_HITS)]
    assert (counts(pubmed()), counts(pubmed())) == ({}, {"updated": 1})


def test_efetchs_own_faults_are_retried_though_their_status_is_400(services, papers, pubmed):
    fault = b"<eFetchResult><ERROR>Invented time-out</ERROR></eFetchResult>"
    services.faults = [("efetch.fcgi", (400, fault)), ("efetch.fcgi", article_set())]
    assert pubmed(queries="asthma").added == 4


def test_a_bare_sync_never_begins_a_whole_service(services, papers, pubmed, ctgov, folder):
    for sync_bare in (pubmed, ctgov):
        with pytest.raises(UsageError, match="--everything"):
            sync_bare()
    assert not folder.exists()
    pubmed(queries="asthma")
    sync.stop_following(folder, "asthma")
    services.requests.clear()
    for sync_bare in (pubmed, ctgov):
        with pytest.raises(UsageError, match="--everything"):
            sync_bare()
    assert services.requests == []


def test_a_whole_service_that_has_given_nothing_yet_can_be_dropped(year, pubmed, folder):
    indexing.remove(folder, (), setup(), sources=["PubMed"])
    with pytest.raises(UsageError, match="--everything"):
        pubmed()


def test_a_first_search_that_fails_is_taken_up_by_the_next_run(services, papers, pubmed, ctgov):
    services.studies["NCT00000009"] = ("Gout", TODAY)
    services.faults = [("esearch.fcgi", 503), ("studies", 503)] * 3
    for run, text in ((pubmed, "asthma"), (ctgov, "Asthma")):
        with pytest.raises(IncompleteError, match="status 503"):
            run(queries=text)
    assert (pubmed().added, ctgov().added, services.asked("/")) == (4, 5, [])


@pytest.mark.parametrize("page", [b'{"studies": []}', b'{"studies": [], "totalCount": 0}'])
def test_the_registrys_older_studies_are_fetched_after_an_empty_first_answer(services, ctgov, page):
    counted = b"totalCount" in page
    services.faults = [("studies", page)] * (1 if counted else 3)
    with nullcontext() if counted else pytest.raises(IncompleteError, match="how many studies"):
        ctgov(queries="Asthma")
    assert ctgov().added == 5


def test_a_forbidden_request_points_to_the_registrys_own_download(services, ctgov):
    services.faults = [("studies", 403)]
    with pytest.raises(IncompleteError, match=r"status 403.*download the studies as JSON"):
        ctgov(queries="Asthma")
    assert ctgov().added == 5


@pytest.mark.parametrize("url", ["host/path", "ftp://host", "http://", "http://host:port", "http://host/?a=b"])
def test_a_malformed_base_url_is_refused(url):
    with pytest.raises(UsageError, match="must be like"):
        Service(url, 0, HASTY)


def test_a_mirrors_password_is_never_shown(services):
    with closing(Service(services.url.replace("//", "//user:secret@"), 0, HASTY)) as service:
        assert (service.get("baseline/", bytes), service.address("a")) == (b"", f"{services.url}/a")


def test_a_refused_search_is_not_remembered(services, ctgov, folder):
    services.faults = [("studies", 400)]
    with pytest.raises(IncompleteError, match=r"status 400 \(Not today\)"):
        ctgov(queries="AREA[")
    assert status(folder).queries == []
