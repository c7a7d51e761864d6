"""Verifiers that let a test catch a replica in the middle of a request."""

import asyncio
import os
from pathlib import Path

from manyways_service.verify.math.verifier import Math


class Gated(Math):
    """`math`, but it first leaves its process's id in a folder, and waits there for a file named `open`."""

    name = "gated"

    folder: str

    async def verify(self, problem, runtime):
        await asyncio.to_thread(Path(self.folder, f"{os.getpid()}.pid").touch)
        while not await asyncio.to_thread(Path(self.folder, "open").exists):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        return await super().verify(problem, runtime)


class Endless(Math):
    name = "endless"

    async def accepts(self, attempt, references, runtime):
        return await runtime.isolated(sum, range(10**18))
