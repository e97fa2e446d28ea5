"""A plain learner on pooled rows that shares no code with the protocol, and random sites to try it on."""

import numpy as np
import pandas as pd


def weighted_impurity(counts, criterion):
    shares = counts[counts > 0] / max(counts.sum(), 1)
    if not len(shares):
        return 0.0
    return counts.sum() * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares))


def candidate_tests(pooled, bins):
    """Every test, in the order that breaks ties, with the rows that pass it."""
    for name, attribute in zip(pooled.columns.drop("label"), bins.attributes, strict=True):
        column, missing = pooled[name].to_numpy(), pooled[name].isna().to_numpy()
        if attribute.categories:
            tests = [({"category": value}, column == value) for value in attribute.categories]
        else:
            tests = [({"threshold": cut}, column.astype(float) <= cut) for cut in attribute.cuts]
            tests += [({"threshold": None}, ~missing)] * bool(missing.any())
        for test, passes in tests:
            yield {"attribute": name, **test, "missing": "right"}, passes
            if missing.any():
                yield {"attribute": name, **test, "missing": "left"}, passes | missing


def central_tree(sites, bins, criterion="gini", max_depth=5, min_gain=0.01):
    pooled = pd.concat([site for site in sites if len(site)], ignore_index=True)
    classes, labels = np.unique(pooled["label"].astype(str), return_inverse=True)
    tests = list(candidate_tests(pooled, bins))

    def count(rows):
        return np.bincount(labels[rows], minlength=len(classes))

    def grow(rows, depth):
        counts = dict(zip(classes.tolist(), count(rows).tolist(), strict=True))
        before, best, most = weighted_impurity(count(rows), criterion), None, 0.0
        for test, passes in tests if depth < max_depth and before else ():
            after = sum(weighted_impurity(count(rows & side), criterion) for side in (passes, ~passes))
            if (gain := (before - after) / rows.sum()) > most + 1e-10:
                best, most = (test, passes), gain
        if best is None or most < min_gain - 1e-10:
            return {"label": max(counts, key=counts.get), "counts": counts}
        left, right = grow(rows & best[1], depth + 1), grow(rows & ~best[1], depth + 1)
        return {**best[0], "counts": counts, "left": left, "right": right}

    return grow(np.ones(len(pooled), dtype=bool), 0)


def without_gains(tree):
    sides = {side: without_gains(tree[side]) for side in ("left", "right") if side in tree}
    return {key: value for key, value in tree.items() if key != "gain"} | sides


def random_rows(random, rows, attributes, classes):
    """Numbers, texts and flags that say more or less about the class, with gaps, copies and constants."""
    label = random.integers(classes, size=rows)
    columns = {}
    for index in range(attributes):
        signal = random.permutation(classes)[label] * random.choice([0, 0.3, 1.5]) + random.normal(size=rows)
        kinds = [
            pd.Series(signal * 10.0 ** random.integers(-3, 6)),
            pd.Series(np.round(signal)),
            pd.Series(signal > 0.5, dtype=float),
            pd.Series(np.array(list("pqrs"))[np.round(signal).astype(int) % 4], dtype=object),
            columns.get(f"a{index - 1}", pd.Series(np.ones(rows))),
            pd.Series(np.zeros(rows)),
        ]
        column = kinds[random.choice(6, p=[0.3, 0.15, 0.2, 0.2, 0.1, 0.05])]
        columns[f"a{index}"] = column.mask(signal + random.normal(size=rows) > random.choice([1.5, 99, 99]))
    return pd.DataFrame(columns | {"label": [f"c{each}" for each in label]})


def deal(random, pooled, sites):
    """Unevenly, and often with empty sites and sites of one class."""
    owner = random.choice(sites, size=len(pooled), p=random.dirichlet(np.full(sites, 2.0)))
    if sites > 2 and random.random() < 0.6:
        owner[owner == 0] = 1
    if sites > 2 and random.random() < 0.5:
        owner[(owner == 2) & (pooled["label"] != "c0")] = 1
    if random.random() < 0.15:
        owner = pd.factorize(pooled["label"])[0] % sites
    return [pooled[owner == site] for site in range(sites)]


def random_layout(random, sites):
    units = random.permutation(sites).tolist()
    for _ in range(random.integers(0, sites + 1)):
        first = random.integers(len(units))
        stop = first + random.integers(1, 5)
        units[first:stop] = [units[first:stop]]
    return units
