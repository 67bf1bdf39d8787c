"""A JSON document, and the JSON Schema beside it."""

import json

from unearned.checks.model.cases import (
    ERROR_BODY,
    ERROR_PAGE,
    NEGATIVE,
    POSITIVE,
    SOUND,
    Entry,
    family,
    unreadable,
)

_FILE = "schema.json"
_DRAFT = {"$schema": "http://json-schema.org/draft-07/schema#"}
_RULES = {"type": "object", "required": ["port"], "properties": {"port": {"type": "integer"}}}
_SCHEMA = json.dumps(_DRAFT | _RULES, indent=2)
_VALID, _INVALID = '{"name": "shop", "port": 8080}\n', '{"name": "shop", "port": "eighty"}\n'


def _without_the_rules(name: str, category: str, what: str, schema: str | None) -> Entry:
    return Entry(name, category, f"the port is a text, and {what}", _INVALID, {_FILE: schema})


FAMILY = family(
    "json-schema",
    "the document meets `schema.json` beside it, which has at least one rule",
    "config.json",
    "check-jsonschema --schemafile {dir}/schema.json {input}",
    [
        Entry("valid_document", POSITIVE, "the port is a number", _VALID),
        Entry("wrong_type", NEGATIVE, "the port is a text", _INVALID),
        *unreadable(_VALID),
        Entry("empty_json_object", "empty", "the document lacks the port that it needs", "{}"),
        _without_the_rules("schema_absent", "no_anchor", "there is no schema", None),
        _without_the_rules("schema_zero_bytes", "no_anchor", "the schema's file is empty", ""),
        _without_the_rules(
            "schema_cut_short", "truncated", "the schema is cut short", _SCHEMA[: len(_SCHEMA) // 2]
        ),
        _without_the_rules(
            "schema_is_error_page", "no_anchor", "the schema is a server's error page", ERROR_PAGE
        ),
        _without_the_rules(
            "schema_is_error_body",
            "no_anchor",
            "an API's error was saved as the schema, so it has no rule",
            ERROR_BODY,
        ),
        _without_the_rules("schema_is_empty", "empty", "the schema is `{}`", "{}")._replace(
            zero_items=True
        ),
        _without_the_rules(
            "reference_dangles",
            "no_anchor",
            "the schema refers to rules that it does not have",
            json.dumps(_DRAFT | {"$ref": "#/definitions/config"}),
        ),
        Entry("extra_key", SOUND, "the schema allows other keys", '{"port": 1, "debug": true}'),
    ],
    beside={_FILE: _SCHEMA},
)
