"""What the STAND-INS for a schema registry and a token endpoint share: JSON over HTTP, on loopback."""

import json
import ssl
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from infra.servers.secure_kafka import make_certificate

HANG_UP = object()


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port, inside a `with`."""

    daemon_threads = True

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class JsonServer(LoopbackServer):
    """A subclass has `answer(path, body)`. A `fault` is given instead: a status and a body, or HANG_UP."""

    def __init__(self, login=None, tls_folder=None):
        """`login` is the `name:password` to ask for. With a folder, it serves TLS and has a `ca_file`."""
        super().__init__(_Handler)
        self.login, self.fault, self.requests = login, None, 0
        self.url = f"http{'s' if tls_folder else ''}://127.0.0.1:{self.server_port}"
        if tls_folder:
            self.ca_file, key = tls_folder / "stand-in.pem", tls_folder / "stand-in.key"
            make_certificate(self.ca_file, key)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.ca_file, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        server.requests += 1
        if server.fault is HANG_UP:
            return
        login = b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        refusal = (401, {"error_code": 401}) if server.login not in (None, login) else None
        status, answer = server.fault or refusal or server.answer(self.path, body)
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
