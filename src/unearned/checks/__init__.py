"""Asks whether a check earned its green. Each folder imports only those that come before it:

`model`, `knowledge`, `tasks`, `isolation`, `ci`, `score`, `jobs`, `guards`, `gates`, `accidents`,
`repairs`, `audit`.
"""
