# For finding where the memory went: findings, gauges and the timeline beside the canvas.
weir_layout: 1
variants:
  - needs: [110, 50]
    rows:
      - columns:
          - pane: flow
          - size: 50%
            most: 110
            rows:
              - pane: findings
              - pane: gauges
      - {pane: timeline, size: 22%, least: 8, most: 16}
      - {pane: rows, size: 30%}
  - needs: [70, 30]
    rows:
      - columns:
          - pane: flow
          - size: 48%
            most: 90
            rows:
              - {pane: findings, size: 32%}
              - pane: gauges
              - {pane: timeline, size: 22%}
      - {pane: rows, size: 40%}
  - needs: [70, 0]
    rows:
      - columns:
          - pane: flow
          - size: 48%
            most: 90
            rows:
              - pane: findings
              - {pane: gauges, size: 7}
              - {pane: timeline, size: 5}
      - {pane: rows, size: 40%}
  - rows:
      - pane: flow
      - pane: findings
      - {pane: timeline, size: 6}
      - {pane: rows, size: 40%}
