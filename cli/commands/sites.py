"""`tcplab sites`: one exact decision tree over many sites, whose rows stay where they are."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core import InputError, words
from ..output import Format, FormatOption, note, print_rows, printable

if TYPE_CHECKING:
    from ...analysis.sites.result import Evaluation, SitesTree

EXAMPLES = """\b
Examples:
  tcplab sites lab-a lab-b lab-c -o shared             three datasets; writes shared/model.npz
  tcplab sites lab-a lab-b lab-c -o shared --update    after one of them has gained rows
  tcplab sites site*.csv --max-depth 3 --test new.csv  any CSV files with a column 'label'
  tcplab sites results --cluster tcp://10.0.0.1:8786   every worker's own folder 'results'
"""


def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            readable=False,
            help="For each site, a dataset or a CSV file with a column 'label'.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", file_okay=False, help="Write the model and its picture here."
        ),
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Start from the tree in DIR, after rows were added.")
    ] = False,
    fan_out: Annotated[int, typer.Option(metavar="N", help="The most children that a hub has.")] = 4,
    max_depth: Annotated[int, typer.Option(metavar="N", help="The most tests from the root to a leaf.")] = 5,
    min_gain: Annotated[
        float, typer.Option(metavar="G", help="The least gain that is worth a split.")
    ] = 0.01,
    criterion: Annotated[
        str, typer.Option(metavar="C", help="gini, or entropy for information gain.")
    ] = "gini",
    bins: Annotated[int, typer.Option(metavar="N", help="Bins for a numeric column with many values.")] = 32,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers read their own files."),
    ] = None,
    test: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, help="Evaluate the tree on these labelled rows."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Learn one exact decision tree from many sites, without moving their rows."""
    from ...analysis.sites.learn import learn_across_sites

    if update and output is None:
        raise InputError("--update needs -o DIR, the folder of the earlier tree")
    result = learn_across_sites(
        files,
        fan_out=fan_out,
        max_depth=max_depth,
        min_gain=min_gain,
        criterion=criterion,
        bins=bins,
        cluster=cluster,
        update=output if update else None,
    )
    for site in result.sites:
        if site.left_out:
            note(f"{site.name}: left out {words.count(site.left_out, 'row')} with no label or an impure one")
        if not site.rows:
            note(f"{site.name}: this site has no labelled rows")
    if result.idle_workers:
        note(f"these workers hold none of the files, and gave no rows: {', '.join(result.idle_workers)}")
    if result.not_updated:
        note(f"started afresh, because {result.not_updated}")
    if result.retries:
        note(f"repeated {words.count(result.retries, 'request')} after losing a worker; no rows are missing")
    if output:
        result.save(output)
        note(f"wrote model.npz, tree.svg and state.json to {output}")
    _print(result, result.evaluate(test) if test else None, format)


def _print(result: "SitesTree", tested: "Evaluation | None", format: Format) -> None:
    levels = [level._asdict() for level in result.levels]
    if format is Format.JSONL:
        summary = {
            "tree": result.tree,
            "bytes": result.bytes,
            "levels": levels,
            "sites": [site._asdict() for site in result.sites],
            "idle_workers": result.idle_workers,
            "criterion": result.criterion,
            "training_accuracy": result.training_accuracy,
            "test": tested._asdict() if tested else None,
        }
        print_rows([summary], format)
        return
    total = {key: sum(level[key] for level in levels) for key in levels[0]} | {"level": "all"}
    if format is Format.CSV:
        print_rows([*levels, total], format)
        return
    print(*map(printable, result.lines()), sep="\n")
    rows, sites = (
        words.count(sum(site.rows for site in result.sites), "row"),
        words.count(len(result.sites), "site"),
    )
    print(f"\nRight on {result.training_accuracy:.1%} of the {rows} of {sites} that it learned from.")
    if tested:
        print(
            f"Right on {tested.accuracy:.1%} of {words.count(tested.rows, 'test row')}; "
            f"the commonest class alone gets {tested.majority_accuracy:.1%}."
        )
    comparison = "fewer" if result.saving >= 0 else "more"
    print("\nBytes, by level of the hierarchy (1 is the sites' links):")
    print_rows([*levels, total], format)
    print(f"\nThe protocol took {abs(result.saving):.1%} {comparison} bytes than all tables.")
    if result.bytes["raw_rows"] < result.bytes["protocol"]:
        print(
            "The rows themselves would have taken fewer still: the benefit here is that they stayed at home."
        )
