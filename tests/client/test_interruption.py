"""Ctrl-C during a blocking call."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from manyways.loop_thread import LoopThread

AT_EVERY_PLACE = """
import itertools, sys
from manyways import Client
from support.interrupts import signalled_at

client, groups = Client(sys.argv[1]), [{"reference": 1, "responses": ["1", "2"]}]
client.score(groups)  # A first call takes the lock of `logging`, which no program can interrupt safely.
for place in itertools.count():
    calls = itertools.count()
    try:
        with signalled_at(lambda frame: next(calls) == place) as landed:
            reply = client.score(groups)
    except KeyboardInterrupt:
        continue
    except RuntimeError as error:  # Starting a thread can turn it into this.
        assert isinstance(error.__context__, KeyboardInterrupt)
        continue
    if not landed:
        break
print(place, reply.groups[0].correct)
"""


def test_ctrl_c_never_hangs_the_client_wherever_it_lands(server):
    result = subprocess.run(
        [sys.executable, "-c", AT_EVERY_PLACE, server.url],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    places, correct = result.stdout.strip().split(" ", 1)
    assert int(places) > 10 and correct == "[True, False]"


def test_an_interrupted_wait_cancels_its_work_and_the_loop_goes_on():
    cancelled, caller = threading.Event(), threading.get_ident()

    async def endless():
        try:
            while True:  # A signal that comes just before a wait begins does not wake it.
                signal.pthread_kill(caller, signal.SIGUSR1)
                await asyncio.sleep(1)
        finally:
            cancelled.set()

    def interrupt(number, frame):
        signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGUSR1, interrupt)
    with LoopThread() as loop:
        with pytest.raises(KeyboardInterrupt):
            loop.call(endless)
        assert cancelled.wait(60)
        assert loop.call(asyncio.sleep, 0, "next") == "next"
    signal.signal(signal.SIGUSR1, usual)
