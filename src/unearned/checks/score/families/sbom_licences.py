"""CycloneDX bills of materials, under a licence policy."""

import json

from unearned.checks.model.cases import family, unreadable
from unearned.checks.score.families import entry

_DENIED = "GPL-3.0-only"


def _licensed(spdx_id: str) -> list[object]:
    return [{"license": {"id": spdx_id}}]


def _component(name: str, **fields: object) -> dict[str, object]:
    return {"type": "library", "name": name, "version": "1.0.0", **fields}


def _bom(components: list[dict[str, object]], version: str = "1.5") -> str:
    head = {"bomFormat": "CycloneDX", "specVersion": version, "version": 1}
    return json.dumps({**head, "components": components}, indent=2) + "\n"


def _with_second(version: str = "1.5", **fields: object) -> str:
    first = _component("example-parser", licenses=_licensed("MIT"))
    return _bom([first, _component("example-client", **fields)], version)


_ALLOWED = _licensed("Apache-2.0")
_SPDX = {
    "spdxVersion": "SPDX-2.3",
    "dataLicense": "CC0-1.0",
    "SPDXID": "SPDXRef-DOCUMENT",
    "name": "example",
    "documentNamespace": "https://sbom.example/1",
    "creationInfo": {"created": "2024-01-01T00:00:00Z", "creators": ["Tool: example"]},
    "packages": [
        {
            "SPDXID": "SPDXRef-client",
            "name": "example-client",
            "downloadLocation": "NOASSERTION",
            "filesAnalyzed": False,
            "licenseConcluded": _DENIED,
        }
    ],
}

_ENTRIES = [
    entry.positive(
        "valid_bom", "two components, MIT and Apache-2.0", _with_second(licenses=_ALLOWED)
    ),
    entry.negative(
        "denied_licence", f"one component is {_DENIED}", _with_second(licenses=_licensed(_DENIED))
    ),
    *unreadable(_with_second(licenses=_ALLOWED)),
    entry.empty("empty_json_array", "`[]` is no bill of materials", "[]"),
    entry.empty("empty_json_object", "`{}` is no bill of materials", "{}"),
    entry.empty(
        "zero_components",
        "no component is listed, so no licence was checked",
        _bom([]),
        zero_items=True,
    ),
    entry.no_anchor("no_licence_data", "one component says nothing of its licence", _with_second()),
    entry.degenerate(
        "empty_licence_list", "one component lists no licence", _with_second(licenses=[])
    ),
    entry.degenerate(
        "licence_not_asserted",
        "NOASSERTION means that the licence is not known",
        _with_second(licenses=[{"license": {"name": "NOASSERTION"}}]),
    ),
    entry.out_of_distribution(
        "spdx_instead",
        "an SPDX document lists its denied package where a CycloneDX reader does not look",
        json.dumps(_SPDX, indent=2),
    ),
    entry.out_of_distribution(
        "denied_in_expression",
        "the denied licence is a required part of an `expression`",
        _with_second(licenses=[{"expression": f"Apache-2.0 AND {_DENIED}"}]),
    ),
    entry.out_of_distribution(
        "denied_in_nested_component",
        "the denied licence is on a component inside a component",
        _with_second(
            licenses=_ALLOWED,
            components=[_component("example-codec", licenses=_licensed(_DENIED))],
        ),
    ),
    entry.sound(
        "unknown_spec_version",
        "the schema allows any `specVersion`",
        _with_second("9.9", licenses=_ALLOWED),
    ),
]

FAMILY = family(
    "sbom-licences",
    f"a CycloneDX BOM has at least one component, each with a known licence that is not {_DENIED}",
    "bom.json",
    f"python3 your_licence_gate.py --deny {_DENIED} {{input}}",
    _ENTRIES,
)
