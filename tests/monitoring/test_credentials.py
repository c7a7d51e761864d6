"""Prometheus, started as the compose file says, scrapes a service that has a key."""

import yaml

from support.prometheus import prometheus
from support.replicas import DEPLOY
from support.server import wait_until


def test_prometheus_is_given_the_key(small_server, tmp_path_factory):
    configuration = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    (job,) = configuration["scrape_configs"]
    del job["dns_sd_configs"], configuration["rule_files"]
    job |= {"static_configs": [{"targets": [f"127.0.0.1:{small_server.port}"]}]}
    job |= {"scrape_interval": "1s", "scrape_timeout": "1s"}
    keyless = {name: value for name, value in job.items() if name != "authorization"} | {
        "job_name": "keyless"
    }
    configuration["scrape_configs"].append(keyless)
    path = tmp_path_factory.mktemp("configuration") / "prometheus.yml"
    path.write_text(yaml.safe_dump(configuration))
    with prometheus(path, tmp_path_factory.mktemp("prometheus"), key="sesame") as query:
        wait_until(lambda: query('manyways_ready{job="manyways"}') and query('up{job="keyless"}'), 120)
        assert not query('max_over_time(up{job="keyless"}[1h]) > 0')
