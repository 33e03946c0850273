"""GitHub and GitLab on loopback: the calls that the starter's workflows make, and runners for their jobs.

The shell steps, `gh` and `glab` are real. Installing is left out, and artifacts are kept in memory.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from tempfile import mkdtemp
from urllib.parse import urlencode

from ruamel.yaml import YAML

from tests.support.llm_server import LLMServer, Raw
from tests.support.starter import shell
from turnproof.demo.starter_folder import WORKFLOWS

TOKEN = "the-forges-token"
COMMIT = "c0ffee" * 6 + "0123"
_PAGE = 2


@dataclass
class Pipeline:
    id: int
    branch: str
    fork: bool
    #: Each artifact's files by their paths.
    artifacts: dict = field(default_factory=dict)
    failed: bool = False
    log: str = ""


class Forge(LLMServer):
    """`settings` are the repository's secrets and variables."""

    def __init__(self, checkout):
        super().__init__(self._answer)
        self.checkout, self.pipelines, self.settings = checkout, [], {}
        self.workflow = YAML(typ="safe").load(checkout / WORKFLOWS[self.name])
        self.comments = []
        self.is_down = False

    def add_comment(self, author, body):
        self.comments.append({"id": len(self.comments) + 1, **self.signed(author), "body": body})

    def start(self, branch, fork):
        self.pipelines.append(Pipeline(len(self.pipelines) + 1, branch, fork))
        return self.pipelines[-1]

    def folder(self):
        return Path(mkdtemp(dir=self.checkout.parent))

    def shell(self, pipeline, script, folder, variables):
        # As their proxy, it also gets whatever the tools would send to any other host.
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), self.origin)
        tools = {
            "GH_CONFIG_DIR": self.checkout.parent / "gh",
            "GLAB_CONFIG_DIR": self.checkout.parent / "glab",
        }
        direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
        confined = proxies | direct | tools if re.search(r"\b(gh|glab) api", script) else {}
        done = shell(script, folder, **confined, **variables)
        pipeline.log += done.stdout
        return done.returncode == 0

    def _answer(self, body):
        self.request = self.seen[-1]
        if self.is_down:
            return Raw({"message": "Not now"}, 403)
        for pattern, answer in self.routes(body).items():
            if match := re.fullmatch(pattern, f"{self.request.method} {self.request.path}"):
                is_signed = any(TOKEN in value for value in self.request.headers.values())
                return answer(*match.groups()) if is_signed else Raw({"message": "Unauthorized"}, 401)
        return Raw({"message": "Not found"}, 404)

    def paged(self, items):
        page = int(self.request.query.get("page", 1))
        query = urlencode({**self.request.query, "page": page + 1})
        link = {"Link": f'<http://{self.request.headers["Host"]}{self.request.path}?{query}>; rel="next"'}
        return Raw(
            items[(page - 1) * _PAGE : page * _PAGE], headers=link if len(items) > page * _PAGE else {}
        )

    def post(self, body):
        self.add_comment("bot", body["body"])
        return Raw(self.comments[-1], 201)

    def edit(self, number, body):
        self.comments[int(number) - 1]["body"] = body["body"]
        return Raw(self.comments[int(number) - 1])


def files_in(root, pattern="**/*"):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.glob(pattern) if path.is_file()
    }


def unpack(files, root):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def evaluated(value, context):
    """GitHub's expressions, as far as the workflow uses them."""

    def of(match):
        source = re.sub(r"'[^']*'|[a-z][\w.-]*(\(\))?", lambda name: _literal(name[0], context), match[1])
        return str(eval(re.sub("!(?!=)", " not ", source).replace("&&", "and").replace("||", "or")) or "")

    return re.sub(r"\$\{\{(.*?)\}\}", of, str(value))


def _literal(name, context):
    return name if name.startswith("'") else repr({"always()": True, **context}.get(name, ""))


class GitHub(Forge):
    name = "github"

    def signed(self, author):
        return {"user": {"login": "github-actions[bot]" if author == "bot" else author}}

    def routes(self, body):
        repo = "/repos/team/shop"
        return {
            f"GET {repo}/actions/artifacts": lambda: self._artifacts(self.pipelines[::-1]),
            rf"GET {repo}/actions/runs/(\d+)/artifacts": lambda n: self._artifacts(
                [self.pipelines[int(n) - 1]]
            ),
            r"GET /zip/(\d+)/(.+)": self._zip,
            f"GET {repo}/issues/7/comments": lambda: self.paged(self.comments),
            f"POST {repo}/issues/7/comments": lambda: self.post(body),
            rf"PATCH {repo}/issues/comments/(\d+)": lambda number: self.edit(number, body),
        }

    def _artifacts(self, pipelines):
        found = [
            {
                "name": name,
                "expired": False,
                "archive_download_url": f"http://api.github.localhost/zip/{each.id}/{name}",
                "workflow_run": {
                    "id": each.id,
                    "head_branch": each.branch,
                    "repository_id": 1,
                    "head_repository_id": 2 if each.fork else 1,
                },
            }
            for each in pipelines
            for name in each.artifacts
            if self.request.query.get("name", name) == name
        ]
        return Raw({"total_count": len(found), "artifacts": found})

    def _zip(self, number, name):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for path, content in self.pipelines[int(number) - 1].artifacts[name].items():
                archive.writestr(path, content)
        return Raw(packed.getvalue(), headers={"Content-Type": "application/zip"})

    def run(self, branch="feature", *, fork=False, reports=None):
        """A push to main, or to a pull request. Given a folder of `reports`, it only comments on them."""
        pipeline, is_push = self.start(branch, fork), branch == "main" and not fork
        context = {
            "github.workflow": self.workflow["name"],
            "github.repository": "team/shop",
            "github.token": TOKEN,
            "github.event_name": "push" if is_push else "pull_request",
            "steps.install.outcome": "success",
            **{
                f"{kind}.{k}": v for kind in ("vars", "secrets") for k, v in self.settings.items() if not fork
            },
        }
        if not is_push:
            pull = {
                "number": 7,
                "head.sha": COMMIT,
                "head.repo.full_name": "me/shop" if fork else "team/shop",
            }
            context |= {f"github.event.pull_request.{name}": value for name, value in pull.items()}
        if reports:
            pipeline.artifacts["turnproof-report"] = files_in(reports)
        for job in list(self.workflow["jobs"].values())[bool(reports) :]:
            if evaluated(job.get("if", True), context):
                self._run_job(pipeline, job, {**context, "github.workspace": str(self.folder())})
        return pipeline

    def _run_job(self, pipeline, job, context):
        workspace, has_failed = Path(context["github.workspace"]), False
        shared = {name: evaluated(value, context) for name, value in job.get("env", {}).items()}
        context |= {f"env.{name}": value for name, value in shared.items()}
        shared |= {
            "GH_HOST": "github.localhost",
            "GH_TELEMETRY": "false",
            "GITHUB_BASE_REF": "main",
            "GITHUB_SERVER_URL": "https://github.test",
            "GITHUB_RUN_ID": pipeline.id,
            "GITHUB_SHA": COMMIT,
            "GITHUB_STEP_SUMMARY": self.checkout.parent / f"summary-{pipeline.id}.md",
            "GITHUB_OUTPUT": workspace / "output",
        }
        for step in job["steps"]:
            condition = str(step.get("if", "true")).removeprefix("${{").removesuffix("}}")
            after_failure = re.search(r"always\(\)|!cancelled\(\)", condition)
            if (has_failed and not after_failure) or step.get("id") == "install":
                continue
            if not evaluated(f"${{{{{condition}}}}}", {**context, "true": True}):
                continue
            given = {k: evaluated(v, context) for k, v in (step.get("env") or step.get("with", {})).items()}
            if "uses" in step:
                self._use(step["uses"].partition("@")[0], given, pipeline, workspace)
            elif not self.shell(pipeline, step["run"], workspace, shared | given):
                has_failed = pipeline.failed = has_failed or not step.get("continue-on-error")

    def _use(self, action, given, pipeline, workspace):
        if action == "actions/checkout":
            unpack(files_in(self.checkout), workspace)
        elif action == "actions/download-artifact":
            unpack(pipeline.artifacts.get(given["name"], {}), workspace)
        elif action == "actions/upload-artifact":
            root, star, rest = given["path"].partition("*")
            if files := files_in(Path(root), star + rest or "**/*"):
                pipeline.artifacts[given["name"]] = files


class GitLab(Forge):
    name = "gitlab"

    def signed(self, author):
        return {"author": {"id": 5 if author == "bot" else 6}}

    def routes(self, body):
        project = "/api/v4/projects/1"
        return {
            "GET /api/v4/user": lambda: Raw({"id": 5}),
            f"GET {project}/pipelines": self._pipelines,
            rf"GET {project}/pipelines/(\d+)/jobs": self._jobs,
            rf"GET {project}/jobs/(\d+)/artifacts/(.+)": self._file,
            f"GET {project}/merge_requests/7/notes": lambda: self.paged(self.comments[::-1]),
            f"POST {project}/merge_requests/7/notes": lambda: self.post(body),
            rf"PUT {project}/merge_requests/7/notes/(\d+)": lambda number: self.edit(number, body),
        }

    def _pipelines(self):
        own = [each for each in self.pipelines if each.branch == self.request.query["ref"] and not each.fork]
        return Raw([{"id": each.id} for each in own[::-1]])

    def _jobs(self, number):
        kept = {"artifacts_file": {"filename": "artifacts.zip"}}
        own = {"id": int(number), "name": "turnproof"}
        others = [{"id": 900 + n, "name": f"build-{n}", **kept} for n in range(_PAGE)]
        return self.paged([*others, own | kept if self.pipelines[int(number) - 1].artifacts else own])

    def _file(self, number, path):
        content = self.pipelines[int(number) - 1].artifacts["turnproof"].get(path)
        return Raw(content) if content else Raw({"message": "Not found"}, 404)

    def run(self, branch="feature", *, fork=False):
        pipeline, is_push = self.start(branch, fork), branch == "main" and not fork
        request = {"IID": 7, "PROJECT_ID": 1, "TARGET_BRANCH_NAME": "main"}
        predefined = {
            "CI_SERVER_URL": self.origin,
            "CI_API_V4_URL": f"{self.origin}/api/v4",
            "CI_PIPELINE_URL": f"https://gitlab.test/team/shop/-/pipelines/{pipeline.id}",
            "CI_COMMIT_SHA": COMMIT,
            "CI_DEFAULT_BRANCH": "main",
            "CI_PIPELINE_SOURCE": "push" if is_push else "merge_request_event",
            "CI_COMMIT_BRANCH": "main" if is_push else "",
            **({} if is_push else {f"CI_MERGE_REQUEST_{name}": value for name, value in request.items()}),
            "TURNPROOF_URL": "",
            **({} if fork else self.settings),
        }
        for name, own in self.workflow.items():
            template = self.workflow.get(own.get("extends"), {})
            job = {**template, **own, "variables": template.get("variables", {}) | own.get("variables", {})}
            rule = next((rule for rule in job["rules"] if _holds(rule["if"], predefined)), None)
            if rule and not name.startswith(".") and (not pipeline.failed or job.get("when") == "always"):
                scoped = {"TURNPROOF_GITLAB_TOKEN": TOKEN} if "environment" in job and not fork else {}
                job["variables"] |= rule.get("variables", {})
                self._run_job(pipeline, name, job, {**predefined, **scoped, "CI_PROJECT_DIR": self.folder()})
        return pipeline

    def _run_job(self, pipeline, name, job, variables):
        workspace = variables["CI_PROJECT_DIR"]
        unpack(files_in(self.checkout), workspace)
        for need in job["needs"]:
            unpack(pipeline.artifacts.get(need if isinstance(need, str) else need["job"], {}), workspace)
        for key, value in job["variables"].items():
            variables[key] = (
                value["value"] if isinstance(value, dict) else Template(value).substitute(variables)
            )
        variables.pop("HF_HOME", None)  # the models are where the other tests keep them
        if not self.shell(pipeline, "\n".join(job["script"]), workspace, variables):
            pipeline.failed = pipeline.failed or not job.get("allow_failure")
        for path in job.get("artifacts", {}).get("paths", ()):
            pipeline.artifacts[name] = files_in(workspace, f"{path}/**/*")


def _holds(condition, variables):
    left, right = (Template(side).substitute(variables).strip('"') for side in condition.split(" == "))
    return left == right
