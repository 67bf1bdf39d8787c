"""Asks whether a check earned its green. Each folder imports only those that come before it:

`model`, `score`, `pipelines`, `isolation`, `probe`, `audit`.
"""
