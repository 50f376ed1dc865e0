# Soft colours on a dark background of its own.
weir_layout: 1
styles:
  plain: 252 on 234
  dim: 245 on 234
  strong: bold 255 on 234
  bar: 252 on 234
  key: bold 111 on 234
  border: 240 on 234
  focus: bold 111 on 234
  selected: bold 234 on 111
  field: 255 on 238
  source: 114 on 234
  transformation: 110 on 234
  destination: 176 on 234
  wire: 245 on 234
  order: 80 on 234
  waiting: bold 209 on 234
  gauge: 74 on 234
  good: 114 on 234
  warning: bold 221 on 234
  error: bold 203 on 234
  missing: italic 243 on 234
  match: bold 234 on 221
