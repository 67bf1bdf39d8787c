"""Parses the command line and dispatches. Each command's module loads only when it is the one."""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from operator import methodcaller
from typing import Any, NoReturn

from unearned.errors import ExitCode, UnearnedError, explain
from unearned.version import VERSION

_DESCRIPTION = """\
Tells you whether a check's green was earned.

  unearned audit                  finds the checks of your CI that pass a defect
  unearned score --subject CMD    gives a command input that it cannot check
  unearned --list                 lists the published Unicode benchmarks
  unearned --run --select GLOB    measures a Unicode tool on them
  unearned selftest               holds this program to its own rules

To begin, run `unearned audit --plan` in your repository. It takes 5 seconds.
"""
_EXIT_CODES = """\
exit  audit, map, probe, score      --run
0     no finding                    a suite was measured, and none had an error
1     a finding                     a suite had an error, or the gate failed
2     no answer, or a usage error   nothing was measured, or a usage error

What cannot be tried here is only listed. --fail-undecided makes that exit 2.
`unearned COMMAND --help` shows the options of a command.
"""
_SANDBOX = """\
A step runs many times, with defects planted and programs taken away. The
sandbox keeps that from your files, your services and your credentials.
"""
_RISKS = (
    "for a machine that allows none. Steps then have your network and your rights: one may deploy, "
    "send defects to your services, or delete files anywhere when a program or variable is gone"
)
# Importing the families to list them would slow every start. A test keeps this in step.
_FAMILIES = """\
families, by what the check reads:
  test results     junit, tap
  coverage         coverage (Cobertura), lcov, python-coverage
  scan results     sarif, sbom-licences
  settings         json-schema
  source code      python-source, python-tests, javascript-tests
  releases         checksum, tar, x509, openpgp
  the default      graph, chain, certificate (small JSON formats of their own)

For any other format, give one --good and one --bad example.
"""
_RUN_ONLY = """
    limit fetch show column jobs timeout report baseline update_baseline fail_on_worse
"""

_Option = Callable[[Any], object]  # adds itself to a parser, or to a group of one


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Left to find the width, argparse imports `shutil` on every start.
        formatter = partial(RawDescriptionHelpFormatter, width=80)
        super().__init__(formatter_class=formatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        """It may quote an argument, which must stay text in a terminal or a CI log."""
        from unearned.report.render.blocks import visible
        from unearned.system.secrets import learn_settings

        learn_settings(os.environ.items())
        if message.endswith("required: COMMAND"):
            message += ". Put it before --json, which takes the next word for a file"
        super().error(visible(message))


def _flag(names: str, text: str) -> _Option:
    return methodcaller("add_argument", *names.split(), action="store_true", help=text)


def _value(usage: str, text: str | None = None, **settings: object) -> _Option:
    """`usage` is its name, and then the word that stands for its value in the help."""
    name, word = usage.split()
    return methodcaller("add_argument", name, metavar=word, help=text, **settings)


def _no_sandbox(text: str) -> _Option:
    return methodcaller(
        "add_argument", "--no-sandbox", action="store_false", dest="sandbox", help=text
    )


def _sandbox_or_none(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--sandbox", action="store_true", default=True, help="the default")
    _no_sandbox(_RISKS)(either)


_values = partial(_value, action="append")
_number = partial(_value, type=int)
_timeout = partial(_value, "--timeout S", type=float)

_PLUGIN = _values("--plugin FILE.py", "add the SUITES of a file")
_JOBS = _number("--jobs N", "processes at once (default: by the cores)")
_SOURCE = _value("--source FILE:LINE", "where the check is written, for the reports")
_ONLY = _values("--only NAME", "run this check or job, or what a glob fits")
_HTML = _value("--html FILE", "write one page, with a picture of the map")
_FAIL_UNDECIDED = _flag("--fail-undecided", "exit 2 if a check is undecided or not tried")
_FAIL_ON_WORSE = _flag("--fail-on-worse", "exit 1 if a figure got worse, or is gone")
_REPORTS = (
    _value("--report FILE.md", "write a Markdown report"),
    _value("--json FILE", "write JSON, to stdout without a FILE", nargs="?", const="-"),
)
_OUTPUTS = (
    *_REPORTS,
    _value("--baseline FILE", "show drift from this (default: baselines/default.json)"),
    _flag("--update-baseline", "store what was measured in the baseline"),
)
_CHECK_OUTPUTS = (
    *_OUTPUTS,
    _value("--sarif FILE", "write SARIF, for code scanning"),
    _value("--junit FILE", "write JUnit XML, with a test for each check"),
)
_SELECTION = (
    _values("--select GLOB", "suites by name"),
    _values("--tier NAME", "suites by tier"),
    _values("--use NAME", "suites for identifiers, llm-input, source-code or prose"),
    _flag("--only-available", "leave out the suites that cannot run"),
    _flag("--include-introspective", "add the suites that have no outside answers"),
    _number("--sample N", "draw N of the selected suites"),
    _number("--seed S", "the seed of --sample (default 0)"),
    _PLUGIN,
)
_CASES = (
    _values("--family NAME", "a family of cases: see below"),
    _value("--good PATH", "derive the cases from this valid file or folder"),
    _value("--bad PATH", "and from this one, which the check must reject"),
    _value("--format NAME", "their format: json, jsonl, xml, toml, python, zip or gzip"),
    _value("--corpus DIR", "use the cases in a folder that `export` began"),
)
_ISOLATION = (
    _flag("--online", "let set-up and a first run on the healthy tree reach the web, to install"),
    _sandbox_or_none,
)
_STEP_SETTINGS = (
    _value("--in DIR", "where it runs (default: here)", dest="folder", default="."),
    _value("--shell SHELL", "as a workflow names it (default: bash -e)"),
    _values("--env NAME=VALUE", "a variable of the step"),
    *_ISOLATION,
)

_INIT = (
    _value("folder DIR", "the repository (default: the one around you)", nargs="?"),
    _flag("--live", "the default: each audit reads the workflows afresh"),
    _flag("--force", "replace an unearned.toml that is there"),
)
_AUDIT = (
    _value(
        "file FILE.toml",
        "default: unearned.toml, then pyproject.toml, then the workflows",
        nargs="?",
    ),
    _ONLY,
    *_ISOLATION,
    _value(
        "--since REF",
        "find only what CI catches less than at the merge base with REF",
        nargs="?",
        const=True,
    ),
    _flag("--plan", "in 5 seconds, find what needs no real tool, and show the jobs"),
    _flag("--accidents", "also find what one change could break"),
    _value("--budget SECONDS", "stop then, and report what was learnt", type=float),
    _value("--patch FILE", "write the repairs that are proved, for `git apply`"),
    _flag("-v --verbose", "show each finding's output and command, or the whole plan"),
    _FAIL_UNDECIDED,
    *_CHECK_OUTPUTS,
    _HTML,
)
_MAP = (
    _values("--step COMMAND", "a check, in place of those of the audit"),
    _value("--in DIR", "the repository (default: here)", dest="folder", default="."),
    _ONLY,
    *_ISOLATION,
    _number("--max-runs N", "run each check at most N times (default 40)"),
    _timeout("seconds for one run (default: by the first)"),
    *_CHECK_OUTPUTS,
    _HTML,
)
_PROBE = (
    _value("step COMMAND", "the step, as its workflow has it"),
    *_STEP_SETTINGS,
    _values("--defect LINE", "a shell line that plants a defect"),
    _value("--name LABEL", "its name in reports and baselines (default: the step)"),
    _flag("--plan", "run the step once, and list what would be tried"),
    _flag("--allow-empty", "it may pass when there is nothing to check"),
    _flag("--strict", "no score if a fault times out or is left out"),
    _FAIL_UNDECIDED,
    _number("--max-runs N", "run the step at most N times (default 40)"),
    _number("--jobs N", "processes at once (default: 1)"),
    _timeout("seconds for one run (default: 10 times the first, at least 30)"),
    *_CHECK_OUTPUTS,
    _SOURCE,
)
_REPLAY = (
    _value("step COMMAND", "the step, as its workflow has it", nargs="?"),
    *_STEP_SETTINGS,
    _value("--check NAME", "in place of COMMAND: a live audit's check, with its set-up"),
    _value("--file FILE.toml", "with --check: that audit's file, if it had one"),
    _value("--at REF", "that commit, in place of your files"),
    _value("--workflows-at REF", "with --check: that commit's workflows, on your files"),
    _values("--edit LINE", "a shell line to run in the copy first"),
    methodcaller(
        "add_argument",
        "--commit",
        action="append_const",
        dest="edit",
        help="commit the edits so far",
    ),
    _value("--missing PROGRAM", "this program is not installed", default=""),
    _value("--killed PROGRAM", "this program is killed when it starts", default=""),
    _value("--failing COMMAND", "a command that begins so runs, and then exits 1", default=""),
    _value("--unset NAME", "this variable is unset", default=""),
    _flag("--offline", "with --no-sandbox: the run has no network"),
    _value("--without FILE:LINE", "with --check: leave out the set-up step there"),
    _timeout("seconds for the run (default 3600)"),
)
_SCORE = (
    _values("--subject COMMAND", "a shell line, with {input} and {dir}", required=True),
    _value("--name LABEL", "its name in reports and baselines (default: the line)"),
    *_CASES,
    _flag("--allow-empty", "well-formed input with zero items may pass"),
    _value("--pass-pattern RE", "a pass needs exit 0 and this in the output"),
    _value("--fail-pattern RE", "this in the output is a rejection"),
    _number("--repeat N", "run each case N times; any pass counts", default=1),
    _flag("--strict", "no score if a case or a named family is missed"),
    _values("--must-reject CASE", "score this advisory case"),
    _FAIL_UNDECIDED,
    _no_sandbox(
        "let it write to your real files. Bad input may make it delete or change any of them"
    ),
    _JOBS,
    _timeout("seconds for one run (default 60)"),
    *_CHECK_OUTPUTS,
    _SOURCE,
)
_EXPORT = (_value("folder DIR"), *_CASES)
_FETCH = (*_SELECTION, _timeout("seconds of silence to bear (default 10)"))
_SELFTEST = (_flag("--strict", "exit 2 if anything could not be tried"), *_SELECTION)
_COMPARE = (_value("old OLD.json"), _value("new NEW.json"), *_REPORTS, _FAIL_ON_WORSE)
_RUN = (
    _values(
        "--subject SPEC",
        "module:function, FILE.toml or a preset: stdlib (default), disarm, ftfy, unidecode, "
        "anyascii, confusable-homoglyphs, precis-i18n, icu. Each takes an optional @VENV",
    ),
    _number("--limit N", "N evenly spaced items of each suite"),
    _number("--show N", "print N misses of each figure in full"),
    _values(
        "--column ARTIFACT:WANTED=NAME",
        "what a corpus calls a column, as in trec-2007:message=body",
    ),
    _flag("--fetch", "first download the data that is missing"),
    _JOBS,
    _timeout("seconds for one answer (default 30)"),
    _flag("-v --verbose", "print each suite's figures too; with --list, its citation"),
    *_OUTPUTS,
    _FAIL_ON_WORSE,
)

# Each with its purpose, its options, and the text that follows them in its help.
_COMMANDS: dict[str, tuple[str, Sequence[_Option], str | None]] = {
    "init": ("write unearned.toml, for your word on the checks of your CI", _INIT, None),
    "audit": ("try every check of your CI, or of unearned.toml", _AUDIT, _SANDBOX),
    "map": ("find the files that no check guards", _MAP, _SANDBOX),
    "probe": ("find the accidents that turn one CI step green", _PROBE, _SANDBOX),
    "replay": ("repeat one finding of a probe or an audit", _REPLAY, _SANDBOX),
    "score": ("give a check input that it cannot have checked", _SCORE, _FAMILIES),
    "corpus": ("show the cases of score, and why each one counts", _CASES, _FAMILIES),
    "export": ("write the cases of score to a folder", _EXPORT, _FAMILIES),
    "fetch": ("download the data of the Unicode suites", _FETCH, None),
    "compare": ("show what changed between two JSON reports", _COMPARE, None),
    "selftest": ("test unearned itself, on checks known to be good or bad", _SELFTEST, None),
}


def _add(group: object, options: Iterable[_Option]) -> None:
    for add_to in options:
        add_to(group)


def _build_parser(first_word: str) -> ArgumentParser:
    parser = _Parser(
        prog="unearned",
        usage="unearned COMMAND ...\n       unearned (--list | --run) [options]",
        description=_DESCRIPTION,
        epilog=_EXIT_CODES,
        add_help=False,
    )
    # Each command's parser takes time to build, so those that cannot be meant are left out.
    if first_word not in ("--list", "--run"):
        commands = parser.add_subparsers(
            dest="command", title="commands", metavar="COMMAND", prog="unearned"
        )
        for name in [first_word] if first_word in _COMMANDS else _COMMANDS:
            purpose, own, epilog = _COMMANDS[name]
            _add(commands.add_parser(name, help=purpose, description=purpose, epilog=epilog), own)
    general = parser.add_argument_group("options")  # argparse's own would precede the commands
    general.add_argument("-h", "--help", action="help", help="show this help")
    general.add_argument("--version", action="version", version=f"unearned {VERSION}")
    mode = parser.add_argument_group("Unicode benchmarks").add_mutually_exclusive_group()
    mode.add_argument("--list", action="store_true", help="show the suites, and which can run")
    mode.add_argument("--run", action="store_true", help="score Unicode tools on the suites")
    _add(parser.add_argument_group("which suites"), _SELECTION)
    _add(
        parser.add_argument_group(
            "options of --run (--list takes --subject, --verbose and --json)"
        ),
        _RUN,
    )
    parser.set_defaults(command=None)
    return parser


def _parse(argv: Sequence[str]) -> tuple[str, Namespace]:
    parser = _build_parser(argv[0] if argv else "")
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        advice = ". If they are part of the step, put all of it in quotes" if "step" in args else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{advice}")
    if args.command:
        if argv[0] != args.command:
            parser.error(f"put the options of {args.command} after it")
        if args.command == "compare":  # the top level's options would bring a baseline along
            del args.baseline
        return args.command, args
    if not args.list and not args.run:
        parser.error("name a command, or use --list or --run. See --help")
    for option in _RUN_ONLY.split() if args.list else ():
        if getattr(args, option) != parser.get_default(option):
            parser.error(f"--{option.replace('_', '-')} is an option of --run, not of --list")
    if args.list:
        del args.baseline
    return "listing" if args.list else "run", args


def main(argv: Sequence[str] | None = None) -> int:
    # A command makes many small objects and few cycles, so to collect as often as usual costs time.
    gc.set_threshold(100_000)
    command, args = _parse(sys.argv[1:] if argv is None else argv)
    from unearned.commands import console
    from unearned.system.secrets import learn_settings

    learn_settings(os.environ.items())
    try:
        console.catch_signals()
        code: int = import_module(f"unearned.commands.{command}").main(args)
        gc.freeze()  # spares the collector a last walk through everything at exit
        return code
    except KeyboardInterrupt:
        console.tell("interrupted")
        return console.interrupted_code()
    except (UnearnedError, OSError) as error:
        console.tell(f"error: {explain(error)}")
    except MemoryError:
        console.tell("error: out of memory. Use smaller input, or a machine with more")
    except Exception as error:
        # Exit 1 would read as a finding against the subject.
        console.tell(
            f"internal error: {explain(error)}. Set UNEARNED_DEBUG=1 for a traceback to report"
        )
        if os.environ.get("UNEARNED_DEBUG"):
            from traceback import format_exc

            console.tell(format_exc())
    return ExitCode.NO_RESULT


def program() -> int:
    """`main`, for the process that ends with it."""
    code = main()
    from threading import active_count

    # A run that was cut short may have left a thread in a slow loader or download, for which
    # Python would wait. The reports are written and the children ended by now.
    if code >= ExitCode.NO_RESULT and active_count() > 1:
        os._exit(code)
    return code
