import subprocess
import sys
from pathlib import Path

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_500_and_no_reply_outside_the_document(server, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += [f"--checks={CHECKS}", "--max-examples=25", "--seed=1", "--phases=examples,coverage,fuzzing"]
    before = server.metric("manyways_requests_total")
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout[-5000:]
    assert server.metric("manyways_requests_total") > before + 100
