from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from cpod_ros.cli import flags
from cpod_ros.cli.evaluation_outputs import typed_command
from cpod_ros.cli.printing import print_table
from cpod_ros.support.files import together
from cpod_ros.support.text import printable


def command(
    context: Context,
    old: Annotated[Path, Argument(help="From `cpod evaluate --json`.", metavar="OLD.json")],
    new: Annotated[Path, Argument(help="Best on the same bags.", metavar="NEW.json")],
    report: Annotated[Path | None, Option(help="Draw the comparison on one page.")] = None,
    junit: flags.Junit = None,
) -> None:
    """Show two evaluations side by side. Exit 1 if the new one is worse beyond chance."""
    from cpod_ros import compare

    comparison = compare(old, new)
    rows = [
        [r.class_name, r.figure, *(m and str(m) for m in (r.old, r.new, r.change)), r.verdict]
        for r in comparison.rows
    ]
    print_table(["class", "figure", "old (95%)", "new (95%)", "change", "verdict"], rows)
    print(*comparison.notes, sep="\n")
    with together():
        if report:
            comparison.write_report(report, typed_command(context))
        if junit:
            comparison.write_junit(junit)
    for written in filter(None, (report, junit)):
        print(f"Wrote {written}")
    for row in comparison.worse:
        print(f"FAILED: {printable(row)}")
    if comparison.worse:
        raise Exit(1)
    print("The new one is not worse beyond chance.")
