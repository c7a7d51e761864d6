"""Runs the inside_*.py files, each with its own mounts, processes and network, which is loopback alone.

Ray looks for other hosts, and the shipped nginx and Prometheus configurations name fixed addresses.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.replicas import GATE_PLUGIN, OPTIONS, STEP
from support.server import Server, program

# When the first process of a PID namespace ends, the kernel ends the rest.
NAMESPACES = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


def isolated(*command):
    return [
        program("unshare"),
        *NAMESPACES,
        "sh",
        "-c",
        '"$0" link set lo up && "$@"',
        program("ip"),
        *command,
    ]


@pytest.fixture(scope="module")
def one_servers_reply():
    """With the replicas' plugin, which is part of the fingerprint."""
    server = Server()
    server._environment["PYTHONPATH"] = str(GATE_PLUGIN)
    with server:
        return server.post(STEP, **OPTIONS).raise_for_status().content


@pytest.mark.parametrize("name", ["nginx", "ray"])
def test_two_replicas(one_servers_reply, tmp_path, name):
    if name == "nginx":
        program("nginx")
        program("prometheus")
    trial = subprocess.run(isolated("true"), capture_output=True, text=True)
    if trial.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no user namespaces: {trial.stderr}")
    expected = tmp_path / "expected.json"
    expected.write_bytes(one_servers_reply)
    environment = os.environ | {
        "EXPECTED_SCORES": str(expected),
        "HF_HUB_OFFLINE": "1",  # The one server has fetched the model.
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": str(GATE_PLUGIN),
        "RAY_USAGE_STATS_ENABLED": "0",
        "no_proxy": "*",
    }
    file = Path(__file__).with_name(f"inside_{name}.py")
    flags = [
        "-x",
        "--noconftest",
        "-p",
        "no:cacheprovider",
        "--disable-warnings",
        f"--basetemp={tmp_path}/inside",
    ]
    result = subprocess.run(
        isolated(sys.executable, "-m", "pytest", *flags, file), env=environment, timeout=900
    )
    assert result.returncode == 0
