WARM_START_STEPS = 300


def make_tiny_policy(folder):
    from manyways_trainer.config import resolve
    from manyways_trainer.policy.tiny import warm_start
    from manyways_trainer.tasks import load_task

    config = resolve({"warm_start_steps": WARM_START_STEPS})
    warm_start(load_task(config), config, folder)
    return folder
