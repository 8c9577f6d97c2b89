"""The Hugging Face Hub on loopback: the requests that `huggingface_hub` makes to download and to commit through LFS."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_stand_in"
_REPO = r"(dataset|space)s/([^/]+/[^/]+?)"


@dataclass
class Repo:
    files: dict = field(default_factory=dict)
    private: bool = False
    sdk: str | None = None

    @property
    def commit(self):
        return hashlib.sha1(repr(sorted((name, _oid(data)) for name, data in self.files.items())).encode()).hexdigest()


def _oid(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files, self.downloaded, self.requests = {}, {}, [], []


class _Handler(BaseHTTPRequestHandler):
    def route(self):
        path = unquote(urlsplit(self.path).path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, path))
        signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if match := re.fullmatch("/storage/(.*)", path):
            self.server.large_files[match[1]] = self.body
            return self.reply({})
        if self.command in ("POST", "PUT") and not signed_in:
            return self.reply({"error": "Invalid username or password."}, 401)
        if path in ("/api/repos/create", "/api/validate-yaml"):
            return self.create() if path.endswith("create") else self.check_card()
        match = re.fullmatch(rf"(?:/api)?/{_REPO}(?:(?:\.git)?/(\w+)(?:/[^/]+/?(.*))?)?", path)
        repo = match and self.server.repos.get((match[1], match[2]))
        if not repo or (repo.private and not signed_in):
            return self.reply({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        self.repo_id = match[2]
        return getattr(self, f"on_{match[3] or 'revision'}")(repo, match[4])

    do_GET = do_HEAD = do_POST = do_PUT = route  # noqa: N815

    def create(self):
        asked = json.loads(self.body)
        key = (asked["type"], f"{asked['organization']}/{asked['name']}")
        existed = key in self.server.repos
        private = asked.get("private") or asked.get("visibility") == "private"
        self.server.repos.setdefault(
            key, Repo({".gitattributes": b"*.parquet filter=lfs\n"}, private, asked.get("sdk"))
        )
        self.reply({"url": f"{self.server.url}/{key[0]}s/{key[1]}"}, 409 if existed else 200)

    def check_card(self):
        assert isinstance(yaml.safe_load(json.loads(self.body)["content"].split("---\n")[1]), dict)
        self.reply({})

    def on_revision(self, repo, _):
        siblings = [{"rfilename": name} for name in repo.files]
        self.reply({"id": self.repo_id, "sha": repo.commit, "private": repo.private, "siblings": siblings})

    def on_tree(self, repo, _):
        self.reply(
            [{"type": "file", "path": name, "size": len(data), "oid": _oid(data)} for name, data in repo.files.items()]
        )

    def on_resolve(self, repo, name):
        headers = {"X-Repo-Commit": repo.commit}
        if name not in repo.files:
            return self.reply({"error": "Entry not found"}, 404, headers | {"X-Error-Code": "EntryNotFound"})
        if self.command == "GET":
            self.server.downloaded.append(name)
        return self.reply(repo.files[name], headers=headers | {"ETag": f'"{_oid(repo.files[name])}"'})

    def on_settings(self, repo, _):
        asked = json.loads(self.body)
        repo.private = asked.get("private", asked.get("visibility") == "private")
        self.reply({})

    def on_preupload(self, repo, _):
        names = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {name: "lfs" if name.endswith(".parquet") else "regular" for name in names}
        self.reply(
            {"files": [{"path": name, "uploadMode": mode, "shouldIgnore": False} for name, mode in modes.items()]}
        )

    def on_info(self, repo, _):
        """The LFS batch request."""
        objects = json.loads(self.body)["objects"]
        self.reply(
            {
                "objects": [
                    own | {"actions": {"upload": {"href": f"{self.server.url}/storage/{own['oid']}"}}}
                    for own in objects
                ]
            }
        )

    def on_commit(self, repo, _):
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                repo.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repo.files[value["path"]] = self.server.large_files[value["oid"]]
            elif line["key"] == "deletedFile":
                del repo.files[value["path"]]
        self.reply(
            {"commitUrl": f"{self.server.url}/datasets/{self.repo_id}/commit/{repo.commit}", "commitOid": repo.commit}
        )

    def reply(self, content, status=200, headers=None):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
