"""The public data services on a loopback port, as their documents describe them, faults and all."""

import hashlib
import io
import json
import tarfile
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from loaders.downloads.web import addresses

MODIFIED = "Tue, 02 Jun 2026 08:00:00 GMT"
WEB_PAGE = b"<!DOCTYPE html><html><body>We are down for maintenance.</body></html>"


def tar_of(members, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


class Services(ThreadingHTTPServer):
    """A service's address is /<its key>. ``faults[path]`` are met in turn by the next requests."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.gdc_files, self.gdc_cases = {}, [], []
        self.faults, self.requests = defaultdict(list), []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def table(self):
        return "".join(
            f'{key} = "http://127.0.0.1:{self.server_port}/{key}"\n' for key in addresses()
        )

    def asked(self, path):
        return [request for request in self.requests if request["path"] == path]

    def search(self, endpoint, asked):
        rules = {
            rule["content"]["field"]: rule["content"]["value"]
            for rule in asked["filters"]["content"]
        }
        records = self.gdc_files if endpoint == "files" else self.gdc_cases
        hits = [
            r["hit"] for r in records if all(r[field] in values for field, values in rules.items())
        ]
        hits.sort(key=lambda hit: hit[asked["sort"].removesuffix(":asc")])
        start = asked.get("from", 0)
        # No cap on the size of a page is documented, so a client must not count on having none.
        page = hits[start : start + min(asked.get("size", 10), 90)]
        paging = {"count": len(page), "total": len(hits), "from": start}
        return json.dumps({"data": {"hits": page, "pagination": paging}, "warnings": {}}).encode()

    def bundle(self, ids, spoilt):
        chosen = [file for file in self.gdc_files if file["hit"]["file_id"] in ids]
        members = {f"{f['hit']['file_id']}/{f['hit']['file_name']}": f["content"] for f in chosen}
        if spoilt:
            members[min(members)] += b"9"
        return members.popitem()[1] if len(ids) == 1 else tar_of({**members, "MANIFEST.txt": b"id"})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._answer(None)

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _answer(self, asked):
        server = self.server
        server.requests.append({"path": self.path, "range": self.headers["Range"], "body": asked})
        fault = server.faults[self.path].pop(0) if server.faults[self.path] else None
        if isinstance(fault, int):
            return self._send(fault, WEB_PAGE, {"Retry-After": "1"} if fault == 429 else {})
        if fault == "page":
            return self._send(200, WEB_PAGE)
        if self.path == "/gdc/data":
            content = server.bundle(asked["ids"], fault == "spoilt")
            return self._send(200, content, cut=fault == "cut")
        if asked:
            return self._send(200, server.search(self.path.removeprefix("/gdc/"), asked))
        if self.path not in server.files:
            return self._send(404, WEB_PAGE)
        content = server.files[self.path]
        tag = f'"{hashlib.md5(content).hexdigest()}"'
        headers = {"ETag": tag, "Last-Modified": MODIFIED}
        if self.path == "/cancermine":
            headers["Content-MD5"] = tag.strip('"')
        if fault == "spoilt":
            content = content[:-6] + bytes(byte ^ 1 for byte in content[-6:])
        if self.headers["Range"] and self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            return self._send(206, content[start:], headers, cut=fault == "cut")
        return self._send(200, content, headers, cut=fault == "cut")

    def _send(self, status, content, headers=(), *, cut=False):
        self.send_response(status)
        for key, value in {**dict(headers), "Content-Length": len(content)}.items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if cut else content)
