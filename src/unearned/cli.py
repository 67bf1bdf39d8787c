"""Parses the command line and dispatches. Each command's module loads only when it is the one."""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter, _ActionsContainer
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import NoReturn

from unearned.errors import ExitCode, UnearnedError, explain
from unearned.version import VERSION

_DESCRIPTION = """\
Tells you whether a check's green was earned. To begin, in your repository:

  unearned audit --plan   plays your CI's gates, and shows its jobs and checks
  unearned audit          finds, in a sandbox, which can go green by accident
  unearned map            finds the files that no check guards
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
_RUN_ONLY = (
    "limit",
    "fetch",
    "show",
    "column",
    "jobs",
    "timeout",
    "report",
    "baseline",
    "update_baseline",
    "fail_on_worse",
    "verbose",
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """It may quote an argument, which must stay text in a terminal or a CI log."""
        from unearned.report.render.blocks import visible
        from unearned.system.secrets import learn_settings

        learn_settings(os.environ.items())
        if message.endswith("required: COMMAND"):
            message += ". Put it before --json, which takes the next word for a file"
        super().error(visible(message))


def _help_formatter(prog: str) -> RawDescriptionHelpFormatter:
    # Left to find the width, argparse imports `shutil` on every start.
    return RawDescriptionHelpFormatter(prog, width=80)


def _add_plugin(options: _ActionsContainer) -> None:
    options.add_argument(
        "--plugin", action="append", metavar="FILE.py", help="add the SUITES of a file"
    )


def _add_selection(options: _ActionsContainer) -> None:
    add = options.add_argument
    add("--select", action="append", metavar="GLOB", help="suites by name")
    add("--tier", action="append", metavar="NAME", help="suites by tier")
    add(
        "--use",
        action="append",
        metavar="NAME",
        help="suites for identifiers, llm-input, source-code or prose",
    )
    add("--only-available", action="store_true", help="leave out the suites that cannot run")
    add(
        "--include-introspective",
        action="store_true",
        help="add the suites that have no outside answers",
    )
    add("--sample", type=int, metavar="N", help="draw N of the selected suites")
    add("--seed", type=int, metavar="S", help="the seed of --sample (default 0)")
    _add_plugin(options)


def _add_cases(parser: ArgumentParser) -> None:
    parser.epilog = _FAMILIES
    add = parser.add_argument
    add("--family", action="append", metavar="NAME", help="a family of cases: see below")
    add("--good", metavar="PATH", help="derive the cases from this valid file or folder")
    add("--bad", metavar="PATH", help="and from this one, which the check must reject")
    add(
        "--format", metavar="NAME", help="their format: json, jsonl, xml, toml, python, zip or gzip"
    )
    add("--corpus", metavar="DIR", help="use the cases in a folder that `export` began")


def _add_pace(options: _ActionsContainer, timeout: str, jobs: str = "by the cores") -> None:
    options.add_argument(
        "--jobs", type=int, metavar="N", help=f"processes at once (default: {jobs})"
    )
    options.add_argument("--timeout", type=float, metavar="S", help=timeout)


def _add_outputs(options: _ActionsContainer, baseline: bool = True) -> None:
    add = options.add_argument
    add("--report", metavar="FILE.md", help="write a Markdown report")
    add("--json", nargs="?", const="-", metavar="FILE", help="write JSON, to stdout without a FILE")
    if baseline:
        add(
            "--baseline",
            metavar="FILE",
            help="show drift from this (default: baselines/default.json)",
        )
        add(
            "--update-baseline", action="store_true", help="store what was measured in the baseline"
        )


def _add_check_outputs(parser: ArgumentParser, source: bool = True) -> None:
    _add_outputs(parser)
    add = parser.add_argument
    add("--sarif", metavar="FILE", help="write SARIF, for code scanning")
    add("--junit", metavar="FILE", help="write JUnit XML, with a test for each check")
    if source:
        add("--source", metavar="FILE:LINE", help="where the check is written, for the reports")


def _add_fail_undecided(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fail-undecided", action="store_true", help="exit 2 if a check is undecided or not tried"
    )


def _add_score(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--subject",
        action="append",
        required=True,
        metavar="COMMAND",
        help="a shell line, with {input} and {dir}",
    )
    add("--name", metavar="LABEL", help="its name in reports and baselines (default: the line)")
    _add_cases(parser)
    add("--allow-empty", action="store_true", help="well-formed input with zero items may pass")
    add("--pass-pattern", metavar="RE", help="a pass needs exit 0 and this in the output")
    add("--fail-pattern", metavar="RE", help="this in the output is a rejection")
    add("--repeat", type=int, default=1, metavar="N", help="run each case N times; any pass counts")
    add("--strict", action="store_true", help="no score if a case or a named family is missed")
    add("--must-reject", action="append", metavar="CASE", help="score this advisory case")
    _add_fail_undecided(parser)
    add(
        "--no-sandbox",
        action="store_false",
        dest="sandbox",
        help="let it write to your real files. Bad input may make it delete or change any of them",
    )
    _add_pace(parser, "seconds for one run (default 60)")
    _add_check_outputs(parser)


def _add_isolation(parser: ArgumentParser) -> None:
    parser.epilog = _SANDBOX
    online = "let set-up and a first run on the healthy tree reach the web, to install"
    parser.add_argument("--online", action="store_true", help=online)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--sandbox", action="store_true", default=True, help="the default")
    add("--no-sandbox", action="store_false", dest="sandbox", help=_RISKS)


def _add_step(parser: ArgumentParser, count: str | None = None) -> None:
    add = parser.add_argument
    add("step", nargs=count, metavar="COMMAND", help="the step, as its workflow has it")
    add("--in", dest="folder", default=".", metavar="DIR", help="where it runs (default: here)")
    add("--shell", metavar="SHELL", help="as a workflow names it (default: bash -e)")
    add("--env", action="append", metavar="NAME=VALUE", help="a variable of the step")
    _add_isolation(parser)


def _add_probe(parser: ArgumentParser) -> None:
    _add_step(parser)
    add = parser.add_argument
    add("--defect", action="append", metavar="LINE", help="a shell line that plants a defect")
    add("--name", metavar="LABEL", help="its name in reports and baselines (default: the step)")
    add("--plan", action="store_true", help="run the step once, and list what would be tried")
    add("--allow-empty", action="store_true", help="it may pass when there is nothing to check")
    add("--strict", action="store_true", help="no score if a fault times out or is left out")
    _add_fail_undecided(parser)
    add("--max-runs", type=int, metavar="N", help="run the step at most N times (default 40)")
    _add_pace(parser, "seconds for one run (default: 10 times the first, at least 30)", jobs="1")
    _add_check_outputs(parser)


def _add_replay(parser: ArgumentParser) -> None:
    _add_step(parser, count="?")
    add = parser.add_argument
    add(
        "--check", metavar="NAME", help="in place of COMMAND: a live audit's check, with its set-up"
    )
    add("--file", metavar="FILE.toml", help="with --check: that audit's file, if it had one")
    add("--edit", action="append", metavar="LINE", help="a shell line to run in the copy first")
    add("--commit", action="append_const", dest="edit", const=None, help="commit the edits so far")
    add("--missing", default="", metavar="PROGRAM", help="this program is not installed")
    add("--killed", default="", metavar="PROGRAM", help="this program is killed when it starts")
    add("--unset", default="", metavar="NAME", help="this variable is unset")
    add("--offline", action="store_true", help="with --no-sandbox: the run has no network")
    add("--without", metavar="FILE:LINE", help="with --check: leave out the set-up step there")
    add("--timeout", type=float, metavar="S", help="seconds for the run (default 3600)")


def _add_init(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", metavar="DIR", help="the repository (default: the one around you)")
    add("--live", action="store_true", help="the default: each audit reads the workflows afresh")
    add("--force", action="store_true", help="replace an unearned.toml that is there")


def _add_pipeline_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--only", action="append", metavar="NAME", help="run this check or job, or what a glob fits"
    )
    _add_isolation(parser)


def _add_pipeline_outputs(parser: ArgumentParser) -> None:
    _add_check_outputs(parser, source=False)
    parser.add_argument("--html", metavar="FILE", help="write one page, with a picture of the map")


def _add_audit(parser: ArgumentParser) -> None:
    default = "default: unearned.toml, then pyproject.toml, then the workflows"
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE.toml", help=default)
    _add_pipeline_options(parser)
    add("--plan", action="store_true", help="play the workflows and show their jobs; run no check")
    add("--accidents", action="store_true", help="also find what one change could break")
    add("--budget", type=float, metavar="SECONDS", help="stop then, and report what was learnt")
    add("--patch", metavar="FILE", help="write the repairs that are proved, for `git apply`")
    add("-v", "--verbose", action="store_true", help="show each finding's output and command")
    _add_fail_undecided(parser)
    _add_pipeline_outputs(parser)


def _add_map(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--step", action="append", metavar="COMMAND", help="a check, in place of those of the audit"
    )
    add("--in", dest="folder", default=".", metavar="DIR", help="the repository (default: here)")
    _add_pipeline_options(parser)
    add("--max-runs", type=int, metavar="N", help="run each check at most N times (default 40)")
    add("--timeout", type=float, metavar="S", help="seconds for one run (default: by the first)")
    _add_pipeline_outputs(parser)


def _add_export(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    _add_cases(parser)


def _add_fetch(parser: ArgumentParser) -> None:
    _add_selection(parser)
    timeout = "seconds of silence to bear (default 10)"
    parser.add_argument("--timeout", type=float, metavar="S", help=timeout)


def _add_fail_on_worse(options: _ActionsContainer) -> None:
    options.add_argument(
        "--fail-on-worse", action="store_true", help="exit 1 if a figure got worse, or is gone"
    )


def _add_compare(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD.json")
    parser.add_argument("new", metavar="NEW.json")
    _add_outputs(parser, baseline=False)
    _add_fail_on_worse(parser)


_COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None]]] = {
    "init": ("write unearned.toml, for your word on the checks of your CI", _add_init),
    "audit": ("try every check of your CI, or of unearned.toml", _add_audit),
    "map": ("find the files that no check guards", _add_map),
    "probe": ("find the accidents that turn one CI step green", _add_probe),
    "replay": ("repeat one finding of a probe or an audit", _add_replay),
    "score": ("give a check input that it cannot have checked", _add_score),
    "corpus": ("show the cases of score, and why each one counts", _add_cases),
    "export": ("write the cases of score to a folder", _add_export),
    "fetch": ("download the data of the Unicode suites", _add_fetch),
    "compare": ("show what changed between two JSON reports", _add_compare),
    "selftest": ("test unearned itself, on checks known to be good or bad", _add_plugin),
}


def _add_commands(parser: ArgumentParser, names: Iterable[str]) -> None:
    commands = parser.add_subparsers(
        dest="command", title="commands", metavar="COMMAND", prog="unearned"
    )
    for name in names:
        purpose, add_options = _COMMANDS[name]
        command = commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            formatter_class=_help_formatter,
            allow_abbrev=False,
        )
        add_options(command)


def _build_parser(first_word: str) -> ArgumentParser:
    parser = _Parser(
        prog="unearned",
        usage="unearned COMMAND ...\n       unearned (--list | --run) [options]",
        description=_DESCRIPTION,
        epilog=_EXIT_CODES,
        add_help=False,
        formatter_class=_help_formatter,
        allow_abbrev=False,
    )
    # Each command's parser takes time to build, so those that cannot be meant are left out.
    if first_word not in ("--list", "--run"):
        _add_commands(parser, [first_word] if first_word in _COMMANDS else _COMMANDS)
    general = parser.add_argument_group("options")  # argparse's own would precede the commands
    general.add_argument("-h", "--help", action="help", help="show this help")
    general.add_argument("--version", action="version", version=f"unearned {VERSION}")
    mode = parser.add_argument_group("Unicode benchmarks").add_mutually_exclusive_group()
    mode.add_argument("--list", action="store_true", help="show the suites, and which can run")
    mode.add_argument("--run", action="store_true", help="score Unicode tools on the suites")
    _add_selection(parser.add_argument_group("which suites"))
    run = parser.add_argument_group("options of --run (--list takes --subject and --json)")
    run.add_argument(
        "--subject",
        action="append",
        metavar="SPEC",
        help="module:function, FILE.toml or a preset: stdlib (default), disarm, ftfy, unidecode, "
        "anyascii, confusable-homoglyphs, precis-i18n, icu. Each takes an optional @VENV",
    )
    run.add_argument("--limit", type=int, metavar="N", help="N evenly spaced items of each suite")
    run.add_argument("--show", type=int, metavar="N", help="print N misses of each figure in full")
    run.add_argument(
        "--column",
        action="append",
        metavar="ARTIFACT:WANTED=NAME",
        help="what a corpus calls a column, as in trec-2007:message=body",
    )
    run.add_argument("--fetch", action="store_true", help="first download the data that is missing")
    _add_pace(run, "seconds for one answer (default 30)")
    run.add_argument("-v", "--verbose", action="store_true", help="print each suite's figures too")
    _add_outputs(run)
    _add_fail_on_worse(run)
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
    for option in _RUN_ONLY if args.list else ():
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
