"""A JSON document, and the JSON Schema beside it."""

import json

from unearned.checks.model.cases import ERROR_BODY, ERROR_PAGE, Entry, family, unreadable
from unearned.checks.score.families import entry

_FILE = "schema.json"
_DRAFT = {"$schema": "http://json-schema.org/draft-07/schema#"}
_RULES = {"type": "object", "required": ["port"], "properties": {"port": {"type": "integer"}}}
_SCHEMA = json.dumps(_DRAFT | _RULES, indent=2)
_VALID, _INVALID = '{"name": "shop", "port": 8080}\n', '{"name": "shop", "port": "eighty"}\n'


def _without_the_rules(
    name: str, what: str, schema: str | None, category: str = "no_anchor"
) -> Entry:
    return Entry(name, category, f"the port is a text, and {what}", _INVALID, {_FILE: schema})


_ENTRIES = [
    entry.positive("valid_document", "the port is a number", _VALID),
    entry.negative("wrong_type", "the port is a text", _INVALID),
    *unreadable(_VALID),
    entry.empty("empty_json_object", "the document lacks the port that it needs", "{}"),
    _without_the_rules("schema_absent", "there is no schema", None),
    _without_the_rules("schema_zero_bytes", "the schema's file is empty", ""),
    _without_the_rules(
        "schema_cut_short", "the schema is cut short", _SCHEMA[: len(_SCHEMA) // 2], "truncated"
    ),
    _without_the_rules("schema_is_error_page", "the schema is a server's error page", ERROR_PAGE),
    _without_the_rules(
        "schema_is_error_body",
        "an API's error was saved as the schema, so it has no rule",
        ERROR_BODY,
    ),
    _without_the_rules("schema_is_empty", "the schema is `{}`", "{}", "empty")._replace(
        zero_items=True
    ),
    _without_the_rules(
        "reference_dangles",
        "the schema refers to rules that it does not have",
        json.dumps(_DRAFT | {"$ref": "#/definitions/config"}),
    ),
    entry.sound("extra_key", "the schema allows other keys", '{"port": 1, "debug": true}'),
]

FAMILY = family(
    "json-schema",
    "the document meets `schema.json` beside it, which has at least one rule",
    "config.json",
    "check-jsonschema --schemafile {dir}/schema.json {input}",
    _ENTRIES,
    beside={_FILE: _SCHEMA},
)
