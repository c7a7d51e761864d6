"""The files that TRL and verl write."""

import pandas
import pytest

from manyways import Client
from support import trl_run


@pytest.mark.parametrize("kind, chat", [("trainer", True), ("stock", False)])
def test_what_real_trl_logs_comes_back_as_its_groups(score, server, base, tmp_path, kind, chat):
    config = {"log_completions": True, "num_completions_to_print": 1}
    trainer = trl_run.build(base, tmp_path, server.url, kind, chat, own_reward=kind == "stock", config=config)
    trainer.train()
    lines, said = score(tmp_path, "--partitioner", "answer")
    assert "TRL's completions" in said and "2 prompts: in a batch more than once" in said
    assert [(line["step"], line["rows"][0], len(line["responses"])) for line in lines] == [
        (step, start, trl_run.GROUP) for step in (1, 2) for start in (0, 8, 16)
    ]
    trained = [row for batch in trainer.batches for row in batch["scored"]]
    for number, line in enumerate(lines):
        own = trained[number * trl_run.GROUP : (number + 1) * trl_run.GROUP]
        group = {"responses": [row["response"] for row in own], "reference": own[0]["reference"]}
        if kind == "stock":
            assert line["responses"] == group["responses"]
            assert line["base_rewards"] == trl_run.has_a_product(group["responses"])
        else:
            verified = (
                Client(server.url).score([group], verifier=trl_run.VERIFIER, partitioner="answer").groups[0]
            )
            # The dump does not say which responses were cut off, but its verdicts do.
            ended = [row["ids"][-1] in trainer.eos_token_ids for row in own]
            assert line["correct"] == [a and b for a, b in zip(verified.correct, ended, strict=True)]
    assert any(any(line["correct"]) for line in lines)


def trl_table(path, prompts, advantages, **columns):
    completions = [f"A: {at}" for at in range(len(prompts))]
    table = {
        "step": 5,
        "prompt": list(prompts),
        "completion": completions,
        **columns,
        "advantage": advantages,
    }
    pandas.DataFrame(table).to_parquet(path / "completions_00005.parquet")
    return path


def test_several_rewards_from_trl_need_a_choice_unless_there_is_a_reference(score, tmp_path):
    rewards = {"accuracy_reward": [1.0, 0.0], "format_reward": [None, 0.25]}
    folder = trl_table(tmp_path, "pp", [1, -1], **rewards)
    with pytest.raises(
        SystemExit, match=r"several rewards: 'accuracy_reward', 'format_reward'.*--reward-column"
    ):
        score(folder)
    (line,), _ = score(folder, "--reward-column", "accuracy_reward", "--reward-column", "format_reward")
    assert (line["base_rewards"], line["correct"]) == ([1, 0.25], [True, False])
    (line,), _ = score(trl_table(tmp_path, "pp", [1, -1], **rewards, solution=["1", "1"]))
    assert line["correct"] == [False, True]


def test_a_reward_function_may_have_the_name_of_another_column(score, tmp_path):
    (line,), _ = score(trl_table(tmp_path, "pp", [1, -1], answer=[0.0, 0.75]))
    assert line["base_rewards"] == [0, 0.75] and "reference" not in line


def test_a_training_group_beside_smaller_evaluation_groups_is_not_cut(score, tmp_path):
    lines, _ = score(trl_table(tmp_path, "ppppqqrr", [1, 1, -1, -1, 1, -1, 0, 0], reward=1.0))
    assert [len(line["responses"]) for line in lines] == [4, 2, 2]


def verl_row(uid, output, score, step=3, gts="4"):
    row = {"input": "user\n2 + 2?\nassistant\n", "output": output, "gts": gts, "score": score, "step": step}
    return row | ({"uid": uid} if uid else {})


def test_verls_keys_give_the_groups_without_padding_or_earlier_outputs(score, write):
    rows = [
        verl_row("u_1_0_0", "I call a tool.", 1.0),
        verl_row("u_1_0_1", "#### 4", 1.0),
        verl_row("u_1_1_0", "#### 5", 0.0),
        verl_row(f"pad{'0f' * 16}_0_0", "", 0.0),
        verl_row("v_0_0", "#### 6", 0.0),
        verl_row("v_1_0", "#### 4", 1.0),
    ]
    lines, said = score(write("3.jsonl", rows))
    assert [(line["id"], line["correct"]) for line in lines] == [("u_1", [True, False]), ("v", [False, True])]
    assert (
        "A dump from verl" in said
        and "1 row: verl's padding" in said
        and "1 row: not the last output" in said
    )
    assert "disagrees" not in said


def test_verls_two_folders_are_two_splits(score, write, tmp_path):
    for folder in ("rollouts", "validation"):
        for step in (10, 9):
            write(f"{folder}/{step}.jsonl", [verl_row(None, "#### 4", 1.0, step)] * 2)
    lines, _ = score(tmp_path / "rollouts", tmp_path / "validation")
    assert [(line["split"], line["step"], len(line["correct"])) for line in lines] == [
        (split, step, 2) for split in ("rollouts", "validation") for step in (9, 10)
    ]


def test_a_verifier_that_does_not_suit_the_task_is_noticed_and_verls_score_can_stand_in(
    score, write, tmp_path
):
    path = write("3.jsonl", [verl_row(None, "def f(): ...", 1.0), verl_row(None, "pass", 0.0)])
    assert (
        "disagrees with the file's own rewards on 1 of 2"
        in score(path, "--out", tmp_path / "scored.jsonl")[1]
    )
    for source in (path, tmp_path / "scored.jsonl"):
        assert score(source, "--reference-column", "none")[0][0]["correct"] == [True, False]
