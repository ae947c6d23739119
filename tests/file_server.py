"""A web server on loopback that stands in for the hosts of weight files."""

import hashlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FileServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.offsets, self.honours_ranges = {}, [], True
        self.requests = []


class _Handler(BaseHTTPRequestHandler):
    def parse_request(self):
        is_sound = super().parse_request()
        self.server.requests.append((self.path, self.headers))
        return is_sound

    def do_HEAD(self):
        """Answer as Hugging Face does for `/OWNER/NAME/resolve/COMMIT/FILE`."""
        if (body := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()

    def do_GET(self):
        if self.path not in self.server.files:
            self.send_error(404)
            return
        offset = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.server.offsets.append(offset)
        body = self.server.files[self.path][offset if self.server.honours_ranges else 0 :]
        self.send_response(206 if self.server.honours_ranges else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
