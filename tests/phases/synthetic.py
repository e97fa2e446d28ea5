"""Traces of four made-up tasks, two of which have the same mean."""

import numpy as np

from tcplab.analysis.phases.traces import Trace


def task(kind, length, random):
    clock = np.arange(length)
    level, noise = {
        "idle": (50, 1),
        "steady": (120, 1),
        "noisy": (120, 12),
        "cyclic": (80 + 25 * (clock // 15 % 2), 1),
        "alien": (400, 40),
    }[kind]
    return level + random.normal(0, noise, length)


def examples(each=5, seed=0):
    random = np.random.default_rng(seed)
    kinds = ("idle", "steady", "noisy", "cyclic")
    return [
        Trace(task(kind, 200, random), kind, f"{kind}-{index}") for kind in kinds for index in range(each)
    ]


def job(plan, seed=1):
    random = np.random.default_rng(seed)
    return Trace(np.concatenate([task(kind, length, random) for kind, length in plan]))


def examples_csv(traces):
    rows = (f"{trace.name},{trace.label},{value:.2f}\n" for trace in traces for value in trace.values)
    return "trace,label,watts\n" + "".join(rows)


def job_csv(trace):
    return "time,watts\n" + "".join(f"{at / 2},{value:.2f}\n" for at, value in enumerate(trace.values))
