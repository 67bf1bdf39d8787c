"""Sound verifiers for the real formats, written from the formats and not from the cases.

Like those of the core families, each yields the name of every check that its input fails.
"""

import ast
import base64
import hashlib
import re
import sys
from pathlib import Path

# By its folder, so that this starts quickly under `python -S`.
sys.path.append(str(Path(__file__).resolve().parent.parent / "src"))

from unearned.abstention import reference


def checksum(path):
    if not Path(path).is_file():
        yield "exists"
        return
    lines = [line for line in Path(path).read_text().splitlines() if not line.startswith("#")]
    if not lines:
        yield "has_lines"
    for line in lines:
        if not (match := re.fullmatch(r"([0-9a-f]{64}) [ *](.+)", line)):
            yield "lines_are_sha256"
        elif not (payload := Path(path).with_name(match[2])).is_file():
            yield "payloads_exist"
        elif hashlib.sha256(payload.read_bytes()).hexdigest() != match[1]:
            yield "hashes_match"


def xml_document(path, tags, verify):
    from xml.etree import ElementTree

    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError):
        yield "is_xml"
        return
    if root.tag in tags:
        yield from verify(root)
    else:
        yield "has_the_right_root"


def junit(root):
    cases = list(root.iter("testcase"))
    if not cases:
        yield "has_cases"
    elif all(case.find("skipped") is not None for case in cases):
        yield "some_ran"
    if root.find(".//testcase/failure") is not None:
        yield "none_failed"
    if root.find(".//testcase/error") is not None:
        yield "none_errored"
    for suite in root.iter("testsuite"):
        if suite.find("error") is not None:
            yield "no_suite_errored"
        if int(suite.get("failures", 0)) > len(suite.findall(".//failure")):
            yield "counts_agree"


def coverage(root):
    hits = [int(line.get("hits")) > 0 for line in root.iter("line")]
    if not hits:
        yield "has_lines"
        return
    rate = float(root.get("line-rate"))
    if not 0 <= rate <= 1:
        yield "rate_is_a_share"
    elif abs(rate - sum(hits) / len(hits)) > 0.001:
        yield "rate_agrees_with_lines"
    if rate <= 0.8:
        yield "is_above_threshold"


def sarif(log):
    if log.get("version") != "2.1.0":
        yield "version_is_known"
    if not log.get("runs"):
        yield "has_runs"
    for run in log.get("runs", ()):
        if "results" not in run:
            yield "has_results"
        if not all(each["executionSuccessful"] for each in run.get("invocations", ())):
            yield "run_completed"
        if any(result.get("level") == "error" for result in run.get("results", ())):
            yield "has_no_errors"


def licence_faults(component):
    entries = component.get("licenses", ())
    names = [
        each["license"].get("id") or each["license"]["name"]
        for each in entries
        if "license" in each
    ]
    if not entries:
        yield "has_a_licence"
    if "NOASSERTION" in names:
        yield "licence_is_known"
    if "GPL-3.0-only" in names:
        yield "licence_is_allowed"
    if any("GPL-3.0-only" in each.get("expression", "") for each in entries):
        yield "expression_is_allowed"
    if any(any(licence_faults(inner)) for inner in component.get("components", ())):
        yield "nested_components_pass"


def sbom(bom):
    if bom.get("bomFormat") != "CycloneDX":
        yield "is_cyclonedx"
    elif not bom.get("components"):
        yield "has_components"
    for component in bom.get("components", ()):
        yield from licence_faults(component)


def python_source(path):
    files = list(Path(path).rglob("*.py"))
    if not Path(path).is_dir():
        yield "exists"
    elif not files:
        yield "has_python_files"
    for file in files:
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):
            yield "files_parse"
            continue
        if any(isinstance(node, ast.Name) and node.id == "eval" for node in ast.walk(tree)):
            yield "has_no_eval"


RUN_TESTS = """
import sys, unittest
result = unittest.TestResult()
unittest.defaultTestLoader.discover(sys.argv[1]).run(result)
print(result.testsRun - len(result.skipped), len(result.failures), len(result.errors))
"""


def python_tests(path):
    import subprocess

    if not Path(path).is_dir():
        yield "exists"
        return
    counts = subprocess.run([sys.executable, "-Sc", RUN_TESTS, path], capture_output=True).stdout
    if not counts:
        yield "runner_finished"
        return
    ran, failed, errored = map(int, counts.split())
    if ran < 1:
        yield "some_ran"
    if failed:
        yield "none_failed"
    if errored:
        yield "none_errored"


def tar(path):
    if not Path(path).is_file():
        yield "exists"
        return
    rest, members = Path(path).read_bytes(), 0
    while rest.strip(b"\0"):
        header, rest = rest[:512], rest[512:]
        if len(header) < 512:
            yield "headers_are_whole"
            return
        if header[148:154] != b"%06o" % sum(header[:148] + b" " * 8 + header[156:]):
            yield "checksums_match"
            return
        size = int(header[124:135], 8)
        if len(rest) < size:
            yield "members_are_whole"
        rest, members = rest[-(-size // 512) * 512 :], members + 1
    if not members:
        yield "has_members"


def der_parts(data):
    """Each element of a DER sequence: whole, and its content."""
    parts = []
    while data:
        start = 2 + (data[1] & 0x7F if data[1] > 0x7F else 0)
        end = start + (int.from_bytes(data[2:start]) if start > 2 else data[1])
        parts.append((data[:end], data[start:end]))
        data = data[end:]
    return parts


def first_certificate(path):
    text = path.read_text() if path.is_file() else ""
    body = re.search(r"-----BEGIN CERTIFICATE-----(.+?)-----END CERTIFICATE-----", text, re.DOTALL)
    return body and der_parts(der_parts(base64.b64decode(body[1]))[0][1])


def x509(path):
    leaf, anchor = first_certificate(Path(path)), first_certificate(Path(path).with_name("ca.pem"))
    if not leaf:
        yield "leaf_is_a_certificate"
    elif not anchor:
        yield "anchor_is_a_certificate"
    else:
        key_bits = der_parts(der_parts(anchor[0][1])[6][1])[1][1]
        modulus, exponent = (int.from_bytes(n) for _, n in der_parts(der_parts(key_bits[1:])[0][1]))
        signed = pow(int.from_bytes(leaf[2][1]), exponent, modulus).to_bytes(256)
        digest = bytes.fromhex("003031300d060960864801650304020105000420")
        digest += hashlib.sha256(leaf[0][0]).digest()
        if signed != b"\0\1" + digest.rjust(254, b"\xff"):
            yield "anchor_signed_the_leaf"


# For each family, the function that takes the path, and then its other arguments.
PARTS = {
    "graph": (reference.json_object, reference.graph),
    "chain": (reference.chain,),
    "certificate": (reference.json_object, reference.certificate),
    "checksum": (checksum,),
    "junit": (xml_document, ("testsuites", "testsuite"), junit),
    "sarif": (reference.json_object, sarif),
    "coverage": (xml_document, ("coverage",), coverage),
    "sbom-licences": (reference.json_object, sbom),
    "python-source": (python_source,),
    "python-tests": (python_tests,),
    "tar": (tar,),
    "x509": (x509,),
}


def verifier(reader, *arguments):
    return lambda path: reader(path, *arguments)


if __name__ == "__main__":
    sys.exit(reference.main({family: verifier(*parts) for family, parts in PARTS.items()}))
