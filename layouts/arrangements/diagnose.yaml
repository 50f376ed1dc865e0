# For finding where the memory went: findings and gauges beside the canvas, and the timeline across the foot.
weir_layout: 1
variants:
  - needs: [110, 32]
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
  - needs: [70, 0]
    rows:
      - columns:
          - pane: flow
          - size: 48%
            most: 90
            rows:
              - pane: findings
              - pane: gauges
              - {pane: timeline, size: 6}
      - {pane: rows, size: 40%}
  - rows:
      - pane: flow
      - pane: findings
      - {pane: timeline, size: 6}
      - {pane: rows, size: 40%}
