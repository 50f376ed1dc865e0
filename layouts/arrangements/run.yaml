# For watching a run: the canvas, the gauges, the timeline and any findings, with details where there is room.
# A job has its variables and its log in place of the gauges and the timeline.
weir_layout: 1
variants:
  - needs: [110, 32]
    rows:
      - columns:
          - pane: flow
          - size: 46%
            least: 56
            most: 100
            rows:
              - {pane: details, size: 30%}
              - pane: gauges
              - {pane: variables, size: 20%}
              - pane: log
              - {pane: findings, size: 25%}
              - {pane: timeline, size: 20%, least: 7, most: 14}
      - {pane: rows, size: 35%}
  - needs: [70, 0]
    rows:
      - columns:
          - pane: flow
          - size: 37%
            least: 30
            most: 90
            rows:
              - pane: gauges
              - {pane: timeline, size: 30%}
              - {pane: variables, size: 40%}
              - pane: log
      - {pane: findings, size: 25%, least: 6}
      - {pane: rows, size: 45%}
  - rows:
      - pane: flow
      - {pane: gauges, size: 40%}
      - {pane: log, size: 40%}
      - {pane: rows, size: 40%}
