# Mid tones on the terminal's own background, so it suits dark and light terminals alike.
weir_layout: 1
styles:
  plain: plain
  dim: 244
  strong: bold
  bar: plain
  key: bold 32
  border: 244
  focus: bold 32
  selected: bold 231 on 25
  field: underline
  source: 35
  transformation: 32
  destination: 134
  wire: 244
  order: 37
  waiting: bold 166
  gauge: 32
  good: 35
  warning: bold 172
  error: bold 167
  missing: italic 244
  match: bold 16 on 220
