"""Reads the settings files of tools."""

import configparser
import json
import tomllib
from xml.etree import ElementTree

from unearned.errors import UnearnedError
from unearned.system.yaml_subset import parse_yaml


def _as_data(element: ElementTree.Element) -> object:
    inner = [element.attrib, (element.text or "").strip(), *map(_as_data, element)]
    return {element.tag.rpartition("}")[2]: inner}


def parsed(name: str, text: str) -> object:
    """`None` if it is not well formed."""
    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        if name.endswith((".yaml", ".yml")):
            return parse_yaml(text, name)
        if ".neon" in name:  # PHPStan's, which is much like YAML but may have tabs
            return parse_yaml(text.expandtabs(4), name)
        if ".xml" in name:
            return _as_data(ElementTree.fromstring(text))
        if name.endswith(".json"):
            return json.loads(text)
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
    except (ValueError, SyntaxError, RecursionError, configparser.Error, UnearnedError):
        return None
    return {section: dict(parser[section]) for section in parser.sections()}
