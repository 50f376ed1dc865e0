# Deep colours on a light background of its own.
weir_layout: 1
styles:
  plain: 235 on 231
  dim: 242 on 231
  strong: bold 232 on 231
  bar: 235 on 231
  key: bold 25 on 231
  border: 248 on 231
  focus: bold 25 on 231
  selected: bold 231 on 25
  field: 232 on 254
  source: 28 on 231
  transformation: 25 on 231
  destination: 90 on 231
  wire: 243 on 231
  order: 30 on 231
  waiting: bold 166 on 231
  gauge: 32 on 231
  good: 28 on 231
  warning: bold 130 on 231
  error: bold 160 on 231
  missing: italic 244 on 231
  match: bold 232 on 222
