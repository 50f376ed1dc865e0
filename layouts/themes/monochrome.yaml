# No colour at all. It is also what NO_COLOR gives.
weir_layout: 1
styles:
  plain: plain
  dim: dim
  strong: bold
  bar: plain
  key: bold
  border: dim
  focus: bold
  selected: bold reverse
  field: underline
  source: plain
  transformation: plain
  destination: plain
  wire: plain
  order: plain
  waiting: bold
  gauge: plain
  good: plain
  warning: bold
  error: bold
  missing: dim
  match: bold underline
