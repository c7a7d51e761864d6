global:
  scrape_interval: 15s
  scrape_timeout: 10s
  evaluation_interval: 1m

rule_files:
  - rules.yml

scrape_configs:
  # Each replica by its own address, since through nginx every scrape would meet other counters.
  - job_name: manyways
    # The compose file writes the service's API key here. A service without a key ignores it.
    authorization:
      credentials_file: /tmp/manyways_api_key
    dns_sd_configs:
      - names: [manyways]
        type: A
        port: 8000
        refresh_interval: 5s
