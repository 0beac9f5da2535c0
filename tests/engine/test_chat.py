import json
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from support import serving, wait_until

import zsre_bench
from zsre_bench import Chat, Prompt, UserError
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.hub import find_model

KEY = "sk-not-a-real-key"


@pytest.fixture
def endpoint(monkeypatch):
    class Endpoint(BaseHTTPRequestHandler):
        answered, refused = [], set()

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            refusing = request["seed"] in self.refused
            self.answered += [] if refusing else [request["seed"]]
            message = {"role": "assistant", "content": f"yes {request['seed']}"}
            reply = (
                {"error": {"message": f"bad key {KEY}"}}
                if refusing
                else {"choices": [{"message": message}]}
            )
            self.send_response(401 if refusing else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(json.dumps(reply))))
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with serving(Endpoint) as address:
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield Endpoint


def test_after_a_failure_nothing_is_paid_for_twice(endpoint):
    chat = Chat(find_model("openai:any"), pick_device("cpu"))
    prompts = [Prompt("Is it?", seed) for seed in range(20)]
    endpoint.refused.add(10)
    with pytest.raises(UserError, match=r"bad key \[key\]"):
        chat.reply(prompts)
    endpoint.refused.clear()
    assert chat.reply(prompts) == [f"yes {seed}" for seed in range(20)]
    assert sorted(endpoint.answered) == list(range(20))
    assert chat.cached_seconds > 0


def test_a_run_makes_the_calls_it_announced_and_records_no_secret(endpoint, cli, suite, tmp_path):
    words = ["--methods", "sumask", "--m", 2, "--suite", suite, "--set", "models.llm=openai:any"]
    assert "Up to 80 calls" in cli("run", *words, "--dry-run").out
    assert not endpoint.answered
    zsre_bench.run("sumask", m=2, suite=suite, settings={"models.llm": "openai:any"})
    assert len(endpoint.answered) == 80
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        assert KEY.encode() not in path.read_bytes()
        assert b"127.0.0.1" not in path.read_bytes()


@pytest.mark.system
def test_sumask_runs_against_transformers_serve(suite, monkeypatch):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        find_model(model)
    except UserError as error:
        pytest.skip(str(error))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def listening():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    program = Path(sys.executable).with_name("transformers")
    server = subprocess.Popen([program, "serve", "--host", "127.0.0.1", "--port", str(port)])
    try:
        wait_until(listening)
        chat = Chat(find_model(f"openai:{model}"), pick_device("cpu"))
        [reply] = chat.reply([Prompt("What is the capital of France?", 0, 12, temperature=0)])
        assert "Paris" in reply
        settings = {"models.llm": f"openai:{model}", "sumask.samples": 1}
        [record] = zsre_bench.run("sumask", m=2, suite=suite, settings=settings)
        assert record.setup.models["llm"].name == f"openai:{model}"
    finally:
        server.kill()
        server.wait()
