name: city
profile: city
flags:
  send_anonymous_usage_stats: false
models:
  +persist_docs: {relation: true, columns: true}
