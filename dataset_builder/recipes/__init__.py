"""The two ways from a corpus's clips to items. Each gives a `Plan`."""
