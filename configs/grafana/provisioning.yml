# Copy this to /etc/grafana/provisioning/dashboards/laggard.yml, and dashboards/ to the path below.
apiVersion: 1
providers:
  - name: Laggard
    folder: Laggard
    type: file
    options:
      path: /var/lib/grafana/dashboards/laggard
