"""Reads the settings files of tools."""

import configparser
import json
import tomllib

from unearned.errors import UnearnedError
from unearned.system.yaml_subset import parse_yaml


def parsed(name: str, text: str) -> object:
    """`None` if it is not well formed."""
    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        if name.endswith((".yaml", ".yml")):
            return parse_yaml(text, name)
        if name.endswith(".json"):
            return json.loads(text)
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
    except (ValueError, RecursionError, configparser.Error, UnearnedError):
        return None
    return {section: dict(parser[section]) for section in parser.sections()}
