# The eight standard colours, for terminals that have no more.
weir_layout: 1
styles:
  plain: plain
  dim: dim
  strong: bold
  bar: plain
  key: bold cyan
  border: dim
  focus: bold cyan
  selected: bold reverse
  field: underline
  source: green
  transformation: cyan
  destination: magenta
  wire: plain
  order: cyan
  waiting: bold red
  gauge: cyan
  good: green
  warning: bold yellow
  error: bold red
  missing: dim
  match: black on yellow
