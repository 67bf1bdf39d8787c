"""`unearned fetch`, and the download before `--run --fetch`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from unearned.bench.artifacts.fetch import TIMEOUT, fetch, wanted_pins
from unearned.bench.artifacts.locate import data_folder
from unearned.bench.declarations import Suite
from unearned.bench.registry import selected, why_no_data
from unearned.commands import console
from unearned.commands.listing import selection_of, suites_of
from unearned.errors import ExitCode, require_timeout
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph
from unearned.report.render.figures import plural


def fetch_for(suites: Sequence[Suite], timeout: float) -> tuple[str, bool]:
    """Download what the suites need, telling of each fault. Gives a summary, and success."""
    pins = wanted_pins(need for suite in suites for need in suite.needs)
    with console.progress() as progress:
        results = fetch(pins, timeout, progress)
    for result in results:
        if result.state == "failed":
            console.tell(f"could not fetch {result.path}: {result.detail}")
        elif result.state == "differs":
            console.tell(
                f"{result.path} is not the pinned file, and was left alone. Remove it to fetch that"
            )
    if cut_off := [result for result in results if result.state == "unreachable"]:
        console.tell(
            f"no network: {plural(len(cut_off), 'file')} could not be fetched "
            f"({cut_off[0].detail}). "
            "Check the connection and https_proxy, or set UNEARNED_MIRROR"
        )
    counts = Counter(result.state for result in results)
    failed = counts["failed"] + counts["unreachable"]
    there = counts["present"] + counts["differs"]
    summary = f"{counts['fetched']} fetched, {there} already there, {failed} failed"
    return f"{summary}, in {data_folder()}", not failed


def main(args: Namespace) -> ExitCode:
    timeout = TIMEOUT if args.timeout is None else args.timeout
    require_timeout(timeout)
    suites = selected(suites_of(args), selection_of(args))
    summary, complete = fetch_for(suites, timeout)
    blocks: list[Block] = [Paragraph(summary, "Files:", "good" if complete else "bad")]
    if missing := [f"{suite.name}: {why}" for suite in suites if (why := why_no_data(suite))]:
        blocks += [Heading(3, "Still without data"), Bullets(missing)]
    console.show(blocks)
    return ExitCode.OK if complete else ExitCode.FAILED
