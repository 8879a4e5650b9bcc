"""As much of the Hub's HTTP API as a push and a download use, on loopback."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_stand_in"


class Repo:
    def __init__(self, private):
        self.private = private
        self.commits = {"0" * 40: {}}
        self.branches = {"main": "0" * 40}

    def commit(self, branch, files):
        sha = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[sha] = {**self.files(branch), **files}
        self.branches[branch] = sha
        return sha

    def sha(self, revision):
        return self.branches.get(revision, revision)

    def files(self, revision="main"):
        return self.commits[self.sha(revision)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, path = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path).path
        if path == "/api/validate-yaml":
            return self.reply({})
        if not self.is_signed_in:
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked.get('organization') or 'owner'}/{asked['name']}"
            self.server.repos.setdefault(name, Repo(asked.get("private") or asked.get("visibility") == "private"))
            return self.reply({"url": f"{self.server.url}/{name}"})
        name, action, branch = re.fullmatch(r"/api/models/([^/]+/[^/]+)/(\w+)/(.+)", path).groups()
        repo = self.server.repos[name]
        if action == "branch":
            repo.branches.setdefault(branch, repo.branches["main"])
            return self.reply({})
        if action == "preupload":
            files = json.loads(body)["files"]
            return self.reply({"files": [{**file, "uploadMode": "regular", "shouldIgnore": False} for file in files]})
        added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
        sha = repo.commit(branch, {file["path"]: base64.b64decode(file["content"]) for file in added})
        return self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{sha}", "commitOid": sha})

    def do_GET(self):
        match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/([^/]+)/?(.*))?", urlsplit(self.path).path)
        name, action, revision, file = match.groups() if match else (None,) * 4
        repo = self.server.repos.get(name)
        if repo is None or (repo.private and not self.is_signed_in):
            return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
        sha, file = repo.sha(revision or "main"), unquote(file or "")
        files, headers = repo.files(sha), {"X-Repo-Commit": sha}
        if action in (None, "revision"):
            siblings = [{"rfilename": path} for path in files]
            return self.reply({"id": name, "sha": sha, "private": repo.private, "siblings": siblings})
        if action == "tree" and (listed := [path for path in files if path.startswith(file)]):
            return self.reply(
                [{"type": "file", "path": p, "size": len(files[p]), "oid": etag(files[p])} for p in listed]
            )
        if file not in files:
            return self.reply({}, 404, {**headers, "X-Error-Code": "EntryNotFound"})
        if self.command == "GET":
            self.server.downloads.append(file)
        return self.reply(files[file], 200, {**headers, "ETag": f'"{etag(files[file])}"'})

    do_HEAD = do_GET

    @property
    def is_signed_in(self):
        return self.headers.get("Authorization") == f"Bearer {TOKEN}"

    def reply(self, content, status=200, headers=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def etag(content):
    return hashlib.sha1(content).hexdigest()


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.repos, server.downloads = f"http://127.0.0.1:{server.server_port}", {}, []
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
