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

from unearned.checks.score import reference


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


def lines_of(path):
    return Path(path).read_text().splitlines() if Path(path).is_file() else []


def tap(path):
    lines = lines_of(path)
    plans = [int(line[3:]) for line in lines if re.fullmatch(r"1\.\.\d+", line)]
    tests = [m for line in lines if (m := re.match(r"(not )?ok\b *(\d*)[^#]*#? *(\w*)", line))]
    if len(plans) != 1:
        yield "has_a_plan"
    elif len(tests) != plans[0]:
        yield "plan_is_kept"
    elif not tests:
        yield "has_tests"
    elif all(test[3].upper() == "SKIP" for test in tests):
        yield "some_ran"
    if any(test[2] not in ("", str(number)) for number, test in enumerate(tests, 1)):
        yield "numbers_count_up"
    if any(test[1] and test[3].upper() != "TODO" for test in tests):
        yield "none_failed"
    if any(line.startswith("Bail out!") for line in lines):
        yield "did_not_bail_out"


def lcov(path):
    if not Path(path).is_file():
        yield "exists"
        return
    *records, rest = Path(path).read_text().split("end_of_record\n")
    if not all(re.fullmatch(r"[A-Z]+:.*|end_of_record", line) for line in lines_of(path)):
        yield "lines_are_records"
        return
    if "SF:" in rest:
        yield "last_record_ends"
    hit = found = 0
    for record in records:
        hits = [int(count) > 0 for count in re.findall(r"^DA:\d+,(\d+)", record, re.MULTILINE)]
        totals = dict(re.findall(r"^(L[FH]):(.*)", record, re.MULTILINE))
        if len(totals) < 2:
            yield "has_totals"
        elif not all(map(str.isdecimal, totals.values())):
            yield "totals_are_numbers"
        else:
            hit, found = hit + int(totals["LH"]), found + int(totals["LF"])
            if (int(totals["LH"]), int(totals["LF"])) != (sum(hits), len(hits)):
                yield "totals_agree_with_lines"
    if not found:
        yield "has_lines"
    elif hit / found <= 0.8:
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


TRACE_TESTS = """
import os, sys, unittest
os.chdir(sys.argv[1])
sys.dont_write_bytecode = True
def trace(frame, event, _):
    if event == "line" and frame.f_code.co_filename.startswith(os.path.abspath("app")):
        print(f"{frame.f_code.co_filename}:{frame.f_lineno}", flush=True)
    return trace if frame.f_code.co_filename.startswith(os.getcwd()) else None
sys.settrace(trace)
unittest.defaultTestLoader.discover(".").run(unittest.TestResult())
"""


def python_coverage(path):
    import subprocess

    if not Path(path).is_dir():
        yield "exists"
        return
    statements = set()
    for file in Path(path).resolve().glob("app/**/*.py"):
        try:
            nodes = ast.walk(ast.parse(file.read_bytes()))
        except SyntaxError:
            yield "all_parse"
        else:
            statements |= {f"{file}:{node.lineno}" for node in nodes if isinstance(node, ast.stmt)}
    traced = subprocess.run([sys.executable, "-Sc", TRACE_TESTS, path], capture_output=True)
    ran = statements.intersection(traced.stdout.decode().splitlines())
    if not statements:
        yield "has_statements"
    elif len(ran) <= 0.8 * len(statements):
        yield "enough_ran"


def json_schema(path):
    """Of the keywords, it knows `type`, `required`, `properties` and a `$ref` within the file."""
    import json

    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError):
        yield "is_json"
        return
    try:
        schema = json.loads(Path(path).with_name("schema.json").read_bytes())
        for key in schema.get("$ref", "#").split("/")[1:]:
            schema = schema[key]
    except (OSError, ValueError, KeyError):
        yield "schema_is_whole"
        return

    def meets(value, rules):
        kind = {"object": dict, "integer": int, None: object}[rules.get("type")]
        parts = rules.get("properties", {})
        return (
            isinstance(value, kind)
            and all(key in value for key in rules.get("required", ()))
            and all(meets(value[key], parts[key]) for key in parts if key in value)
        )

    if not schema:
        yield "has_rules"
    elif schema.keys().isdisjoint(("type", "required", "properties")):
        yield "is_a_schema"
    elif not meets(document, schema):
        yield "meets_the_schema"


RUN_JAVASCRIPT_TESTS = """
let ran = 0, failed = 0, unloadable = 0;
globalThis.describe = (_, body) => body();
globalThis.it = (_, body) => { ran++; try { body(); } catch { failed++; } };
it.skip = () => {};
for (const file of process.argv.slice(1)) { try { require(file); } catch { unloadable++; } }
console.log(`${ran} ${failed} ${unloadable}`);
"""


def javascript_tests(path):
    import subprocess

    if not Path(path).is_dir():
        yield "exists"
        return
    files = sorted(Path(path).glob("*.test.js"))
    counts = subprocess.run(
        ["node", "-e", RUN_JAVASCRIPT_TESTS, *files], capture_output=True
    ).stdout
    if not counts:
        yield "runner_finished"
        return
    ran, failed, unloadable = map(int, counts.split())
    if unloadable:
        yield "files_load"
    elif not ran:
        yield "some_ran"
    if failed:
        yield "none_failed"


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


def rsa_signed(data, signature, exponent, modulus):
    """PKCS #1 1.5, with SHA-256 and a key of 2048 bits."""
    digest = bytes.fromhex("003031300d060960864801650304020105000420")
    digest += hashlib.sha256(data).digest()
    return pow(signature, exponent, modulus).to_bytes(256) == b"\0\1" + digest.rjust(254, b"\xff")


def x509(path):
    leaf, anchor = first_certificate(Path(path)), first_certificate(Path(path).with_name("ca.pem"))
    if not leaf:
        yield "leaf_is_a_certificate"
    elif not anchor:
        yield "anchor_is_a_certificate"
    else:
        key_bits = der_parts(der_parts(anchor[0][1])[6][1])[1][1]
        modulus, exponent = (int.from_bytes(n) for _, n in der_parts(der_parts(key_bits[1:])[0][1]))
        if not rsa_signed(leaf[0][0], int.from_bytes(leaf[2][1]), exponent, modulus):
            yield "anchor_signed_the_leaf"


def pgp_packets(data):
    """Each packet's content, by its tag. Only the short forms of a length are read."""
    packets = {}
    while data and data[0] & 0x80:
        is_new = data[0] & 0x40
        start = 2 if is_new else 1 + 2 ** (data[0] & 3)
        end = start + int.from_bytes(data[1:start])
        packets[data[0] & 0x3F if is_new else data[0] >> 2 & 0xF] = data[start:end]
        data = data[end:]
    return packets


def pgp_number(data):
    end = 2 + (int.from_bytes(data[:2]) + 7) // 8
    return int.from_bytes(data[2:end]), data[end:]


def openpgp(path):
    signature_tag, key_tag, literal_tag = 2, 6, 11
    armour = r"-----BEGIN PGP (?:SIGNATURE|MESSAGE)-----\n\n([^-]*?)(?:^=.{4}\n)?-----END PGP"
    message = Path(path).read_text() if Path(path).is_file() else ""
    keyring = Path(path).with_name("key.gpg")
    key = pgp_packets(keyring.read_bytes() if keyring.is_file() else b"").get(key_tag)
    if not (block := re.search(armour, message, re.MULTILINE)):
        yield "is_a_message"
    elif signature_tag not in (packets := pgp_packets(base64.b64decode(block[1]))):
        yield "has_a_signature"
    elif not key:
        yield "has_a_key"
    else:
        if literal := packets.get(literal_tag):
            text = literal[6 + literal[1] :]
        else:
            text = "\r\n".join(message[: block.start()].partition("\n\n")[2].splitlines()).encode()
        signature = packets[signature_tag]
        hashed = 6 + int.from_bytes(signature[4:6])
        value, _ = pgp_number(signature[hashed + 4 + int.from_bytes(signature[hashed:][:2]) :])
        modulus, rest = pgp_number(key[6:])
        signed = text + signature[:hashed] + b"\4\xff" + hashed.to_bytes(4)
        if not rsa_signed(signed, value, pgp_number(rest)[0], modulus):
            yield "key_signed_the_text"


# For each family, the function that takes the path, and then its other arguments.
PARTS = {
    "graph": (reference.json_object, reference.graph),
    "chain": (reference.chain,),
    "certificate": (reference.json_object, reference.certificate),
    "checksum": (checksum,),
    "junit": (xml_document, ("testsuites", "testsuite"), junit),
    "tap": (tap,),
    "lcov": (lcov,),
    "sarif": (reference.json_object, sarif),
    "coverage": (xml_document, ("coverage",), coverage),
    "sbom-licences": (reference.json_object, sbom),
    "python-source": (python_source,),
    "python-tests": (python_tests,),
    "javascript-tests": (javascript_tests,),
    "python-coverage": (python_coverage,),
    "json-schema": (json_schema,),
    "tar": (tar,),
    "x509": (x509,),
    "openpgp": (openpgp,),
}


def verifier(reader, *arguments):
    return lambda path: reader(path, *arguments)


if __name__ == "__main__":
    sys.exit(reference.main({family: verifier(*parts) for family, parts in PARTS.items()}))
