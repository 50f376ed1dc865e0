# For building a flow: the canvas, with the selection's details beside it and previewed rows below.
weir_layout: 1
variants:
  - needs: [110, 0]
    rows:
      - columns:
          - pane: flow
          - size: 36%
            least: 30
            most: 72
            rows:
              - pane: details
              - {pane: findings, size: 35%, least: 7}
      - {pane: rows, size: 45%, least: 12}
  # A narrow screen lists problems across its whole width, where they take fewer lines.
  - needs: [70, 0]
    rows:
      - columns:
          - pane: flow
          - {pane: details, size: 36%, least: 30}
      - {pane: findings, size: 25%, least: 6}
      - {pane: rows, size: 45%, least: 12}
  - rows:
      - pane: flow
      - {pane: details, size: 30%}
      - {pane: rows, size: 50%}
