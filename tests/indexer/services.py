"""Loopback stand-ins for PubMed's files, E-utilities and ClinicalTrials.gov, with faults on demand."""

import datetime
import gzip
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.indexer.library import article, article_set

TODAY = datetime.date.today().isoformat()


class Services:
    def __init__(self):
        self.files = {}
        self.articles = {}  # PMID: {"title", "edat", "mdat"}
        self.unsent = set()
        self.studies = {}  # NCT number: (title, last update)
        self.overcount = 0
        self.faults = []  # (part of a path, status or "cut" or bytes or (status, bytes)), each used once.
        self.requests = []

    def publish(self, folder, name, *parts):
        self.files[f"/{folder}/{name}.xml.gz"] = packed = gzip.compress(article_set(*parts), mtime=0)
        checksum = hashlib.md5(packed).hexdigest()
        self.files[f"/{folder}/{name}.xml.gz.md5"] = f"MD5({name}.xml.gz)= {checksum}\n".encode()

    def asked(self, ending):
        return [request for request in self.requests if request["path"].endswith(ending)]

    def answer(self, path, given):
        if path.endswith("/"):
            names = (name.removeprefix(path) for name in self.files if name.startswith(path))
            return "".join(f'<a href="{name}">{name}</a>\n' for name in names).encode()
        handlers = {"/esearch.fcgi": self.esearch, "/efetch.fcgi": self.efetch, "/studies": self.page}
        return handlers[path](given) if path in handlers else self.files.get(path)

    def esearch(self, given):
        word = re.search(r"\w+", given["term"])[0]
        ids = [pmid for pmid, facts in self.articles.items() if word in facts["title"]]
        if "datetype" in given:
            first, last = (given[end].replace("/", "-") for end in ("mindate", "maxdate"))
            ids = [pmid for pmid in ids if first <= self.articles[pmid][given["datetype"]] <= last]
        if bounds := re.search(r"(\d+):(\d+)\[uid\]", given["term"]):
            low, high = map(int, bounds.groups())
            ids = [pmid for pmid in ids if low <= pmid <= high]
        listed = list(map(str, ids[: min(int(given.get("retmax", 20)), 9999)]))
        result = {"count": str(len(ids)), "idlist": listed, "querytranslation": f"{word}[All Fields]"}
        if "xyzzy" in given["term"]:
            result["errorlist"] = {"phrasesnotfound": ["xyzzy"], "fieldsnotfound": []}
        return json.dumps({"esearchresult": result}).encode()

    def efetch(self, given):
        known = [pmid for pmid in map(int, given["id"].split(",")) if pmid in self.articles.keys() - self.unsent]
        return article_set(*(article(p, self.articles[p]["title"], revised=self.articles[p]["mdat"]) for p in known))

    def page(self, given):
        """Two studies a page, with an empty page in the middle and another at the end."""
        since = re.search(r"RANGE\[([\d-]+),MAX\]", given.get("filter.advanced", "RANGE[0,MAX]"))[1]
        found = [
            {
                "protocolSection": {
                    "identificationModule": {"nctId": number, "briefTitle": title},
                    "statusModule": {"lastUpdatePostDateStruct": {"date": updated}},
                }
            }
            for number, (title, updated) in self.studies.items()
            if updated >= since and given.get("query.term", "") in title
        ]
        pages = [found[:2], [], *(found[start : start + 2] for start in range(2, len(found), 2)), []]
        number = int(given.get("pageToken", 0))
        page = {"studies": pages[number]} | ({"nextPageToken": str(number + 1)} if number + 1 < len(pages) else {})
        if given.get("countTotal") == "true" and not number:
            page["totalCount"] = len(found) + self.overcount
        return json.dumps(page).encode()


@contextmanager
def serving():
    services = Services()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            given = dict(parse_qsl(address.query or form))
            services.requests.append({**given, "path": address.path, "range": self.headers["Range"]})
            fault = next((fault for fault in services.faults if address.path.endswith(fault[0])), None)
            fault = fault and services.faults.pop(services.faults.index(fault))[1]
            body = fault if isinstance(fault, bytes) else services.answer(address.path, given)
            status = fault if isinstance(fault, int) else 404 if body is None else 200
            body = body if status == 200 else b"Not today"
            if status == 200 and (start := re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))):
                status, body = (206, body[int(start[1]) :]) if int(start[1]) < len(body) else (416, b"")
            if isinstance(fault, tuple):
                status, body = fault
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        services.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield services
        finally:
            server.shutdown()
