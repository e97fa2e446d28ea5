"""Before the tree: learn what the sites hold, refuse what does not fit together, and agree on bins."""

from unicodedata import normalize

from ...core import InputError
from . import sketch
from .bins import MAX_BINS, Attribute, Bins
from .census import Census, Member
from .channel import Channel
from .wire import Kind, inflate, to_runs, unpack

MAX_CLASSES = 255
_BUCKETS_PER_BIN = 4


def take_census(channel: Channel) -> tuple[Census, dict[int, Member]]:
    census = Census.decode(channel.ask(Kind.HELLO, None))
    members = dict(zip(channel.root.sites, census.members, strict=True))
    filled = sorted(site for site, member in members.items() if member.rows)
    if not filled:
        raise InputError("no site has a labelled row")
    if len(census.headers) > 1:
        raise _different_columns(channel, filled)
    if len(census.classes) > MAX_CLASSES:
        raise InputError(f"the column 'label' has more than the limit of {MAX_CLASSES} different values")
    spellings: dict[str, str] = {}
    for label in sorted(census.classes):
        plain = normalize("NFKC", label).casefold().rstrip(".")
        if (other := spellings.setdefault(plain, label)) != label:
            raise InputError(f"the labels '{other}' and '{label}' differ only in case or spelling; use one")
    for index, column in enumerate(census.columns):
        if column.has_text and (column.has_numbers or len(column.values or ()) > MAX_BINS):
            raise _unusable_column(channel, filled, index)
    return census, members


def _different_columns(channel: Channel, sites: list[int]) -> InputError:
    names = channel.network.names
    columns = ((site, set(unpack(channel.ask(Kind.NAMES, None, [site])))) for site in sites)
    first, expected = next(columns)
    other, found = next((site, keys) for site, keys in columns if keys != expected)
    lacking, having = (other, first) if expected - found else (first, other)
    column = min(expected - found or found - expected)
    return InputError(f"there is no column '{column}', which {names[having]} has", names[lacking])


def _unusable_column(channel: Channel, sites: list[int], index: int) -> InputError:
    names = channel.network.names
    [name] = unpack(channel.ask(Kind.NAMES, [index], sites[:1]))
    columns = {
        names[site]: Census.decode(channel.ask(Kind.HELLO, None, [site])).columns[index] for site in sites
    }
    with_text = next(site for site, column in columns.items() if column.has_text)
    if with_numbers := next((site for site, column in columns.items() if column.has_numbers), None):
        return InputError(f"the column '{name}' holds text here, but numbers in {with_numbers}", with_text)
    cause = f"the column '{name}' has more than {MAX_BINS} different texts over all sites; leave it out"
    return InputError(cause, with_text)


def agree_on_bins(channel: Channel, census: Census, bins: int) -> Bins:
    many = [column.values is None for column in census.columns]
    sketches = (
        inflate(channel.ask(Kind.SKETCHES, [_BUCKETS_PER_BIN * bins, to_runs(many)])) if any(many) else []
    )
    quantiles = (sketch.quantile_cuts(sketch.Sketch.unpack(*packed), bins) for packed in sketches)
    attributes = []
    for column in census.columns:
        if column.values is None:
            attributes.append(Attribute(cuts=next(quantiles), missing=column.missing))
        elif column.has_text:
            attributes.append(Attribute(categories=tuple(column.values), missing=column.missing))
        else:
            cuts = sketch.cuts_between(column.values)
            attributes.append(Attribute(cuts=cuts, missing=column.missing and bool(column.values)))
    return Bins(sorted(census.classes), attributes)
