# Finds and scrapes every job that `laggard run` announces in the site's targets folder.
# docs/monitoring.md says how to set that folder up.
global:
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: laggard
    scrape_interval: 15s
    # A job serves fewer series than this, whatever its size.
    sample_limit: 2000
    file_sd_configs:
      - files:
          - /var/lib/laggard/targets/laggard-*.json
        # File watches miss what other hosts write to a network file system.
        refresh_interval: 15s
    # Users write the target files, so they get to choose an address and a path, and no more.
    relabel_configs:
      - action: labelkeep
        regex: __address__|__metrics_path__
      - {target_label: __scheme__, replacement: http}
      - {target_label: __scrape_interval__, replacement: 15s}
      - {target_label: __scrape_timeout__, replacement: 10s}
      - {target_label: job, replacement: laggard}
    # Drops the HTTP library's figures about itself.
    metric_relabel_configs:
      - action: keep
        source_labels: [__name__]
        regex: laggard_.+
