"""Vendors' own servers, each installed apart from the project and started on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin
from yarl import URL

from tests.support.llm_server import unused_url

UVICORN = "uvicorn {}:app --host 127.0.0.1 --port $PORT"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "1",
    "LITELLM_TELEMETRY_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
}


@dataclass(frozen=True)
class Server:
    packages: str
    command: str


SERVERS = {
    "langserve": Server(
        "langserve[server]==0.3.3 langchain-openai==1.8.11 uvicorn", UVICORN.format("langserve_app")
    ),
    "langgraph": Server(
        "langgraph-cli[inmem]==0.4.40 langgraph-api==0.16.7 langchain==1.7.1 langchain-openai==1.8.11",
        "langgraph dev --no-browser --no-reload --host 127.0.0.1 --port $PORT",
    ),
    "ag-ui-langgraph": Server(
        "ag-ui-langgraph==0.0.47 langchain==1.7.1 langchain-openai==1.8.11 fastapi uvicorn",
        UVICORN.format("ag_ui_app"),
    ),
    "pydantic-ai": Server(
        "pydantic-ai-slim[ag-ui,openai]==2.85.0 uvicorn", UVICORN.format("pydantic_ai_app")
    ),
    "adk": Server("google-adk[a2a]==2.17.1 litellm==1.115.1 uvicorn", UVICORN.format("adk_app")),
    "litellm": Server(
        "litellm[proxy]==1.108.22", "litellm --config litellm.yaml --host 127.0.0.1 --port $PORT"
    ),
    "vercel-4": Server("ai@4.3.19 @ai-sdk/openai-compatible@0.2.16 zod@3", "node vercel_app.mjs"),
    "vercel-6": Server("ai@6.0.347 @ai-sdk/openai-compatible@2.0.92 zod@4", "node vercel_app.mjs"),
}


def install(server, folder):
    if server.command.startswith("node"):
        commands = [["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"]]
    else:
        commands = [
            [find_uv_bin(), "venv", "--allow-existing", "--python", sys.executable, "venv"],
            [find_uv_bin(), "pip", "install", "--python", "venv"],
        ]
    commands[-1] += server.packages.split()
    for command in commands:
        subprocess.run(command, cwd=folder, check=True)
    shutil.rmtree(folder / ".langgraph_api", ignore_errors=True)  # the threads of an earlier run
    shutil.copytree(Path(__file__).parent / "apps", folder, dirs_exist_ok=True)


@contextmanager
def running(server, folder, model_url, proxy_url):
    """Gives the server's address. It gets none of the user's variables, and so none of their keys."""
    port = URL(unused_url()).port
    environment = NO_TELEMETRY | {
        "PATH": f"{folder / 'venv' / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder),
        "PORT": str(port),
        "MODEL_URL": model_url,
        "HTTP_PROXY": proxy_url,
        "HTTPS_PROXY": proxy_url,
        "NO_PROXY": "127.0.0.1,localhost",
    }
    command = server.command.replace("$PORT", str(port)).split()
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        try:
            while not _listens(port):
                assert process.poll() is None, "the server ended before it listened"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
