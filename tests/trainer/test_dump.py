import json

import pytest
import torch

from manyways_service.commands.cli import main


def dumped(folder):
    return [json.loads(line) for line in (folder / "rollouts.jsonl").read_text().splitlines()]


def test_the_dump_has_what_was_trained_and_evaluated_on_and_scores_the_same_again(trained, server, tmp_path):
    metrics = trained(recipe="darling+dph-js", dump_rollouts=True, dump_every=3)
    lines = dumped(tmp_path / "run")
    logged = {(row["split"], row["step"]): row for row in metrics}
    assert list({(line["split"], line["step"]): None for line in lines}) == [
        ("eval", 0),
        ("train", 1),
        ("train", 3),
        ("eval", 3),
    ]
    rewards = [reward for line in lines if line["step"] == 1 for reward in line["rewards"]]
    assert len(rewards) == 16 * 8 and sum(rewards) / len(rewards) == pytest.approx(
        logged["train", 1]["reward"]
    )

    (tmp_path / "again").mkdir()
    main(
        ["score", str(tmp_path / "run"), "--url", server.url, "--out", str(tmp_path / "again/rollouts.jsonl")]
    )
    assert dumped(tmp_path / "again") == lines


def test_a_run_from_before_there_were_dumps_resumes_and_can_start_one(trained, tmp_path):
    trained(steps=1)
    run = tmp_path / "run"
    assert not (run / "rollouts.jsonl").exists()
    config, checkpoint = json.loads((run / "config.json").read_text()), torch.load(run / "checkpoint.pt")
    del config["dump_rollouts"], config["dump_every"], checkpoint["progress"]["rollouts_bytes"]
    (run / "config.json").write_text(json.dumps(config))
    torch.save(checkpoint, run / "checkpoint.pt")
    trained(steps=2, dump_rollouts=True)
    trained(steps=3)
    assert {line["step"] for line in dumped(run)} == {2}
