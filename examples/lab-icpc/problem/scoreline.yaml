limits: {time_limit: 3}
tests:
  secret: {points: 3}
