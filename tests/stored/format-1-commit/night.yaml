weir: 1
parameters:
  since: {type: int, value: 0, keep: true}
jobs:
  night:
    tasks:
      tell: {type: log, message: "since ${since}"}
