"""Say how far each family of a one-thread race is from this machine's bandwidth or peak rate of multiply-adds."""

import argparse
import json
import runpy
import subprocess
from collections import defaultdict
from math import prod
from pathlib import Path
from statistics import geometric_mean

from cases import Case

HERE = Path(__file__).parent


def multiply_adds(case: Case) -> float:
    """Return how many the plain formula has, in those of float32. Half of causal attention's are hidden."""
    if case.op not in ("matmul", "linear", "attention", "conv", "conv_transpose"):
        return 0
    a, b = (list(x.values) for x in case.inputs[:2] if x)
    attrs = case.attrs
    count: float
    if case.op == "matmul":
        count = max(prod(a[:-2]), prod(b[:-2])) * a[-2] * a[-1] * b[-1]
    elif case.op == "linear":
        count = prod(a) * b[0]
    elif case.op == "attention":
        queries, keys = a[-2], b[-2]
        count = 2 * prod(a) * (keys - (queries - 1) / 2 if attrs["causal"] else keys)
    elif case.op == "conv":
        dims = zip(a[2:], b[2:], attrs["before"], attrs["after"], attrs["dilation"], attrs["stride"], strict=True)
        count = a[0] * prod(b) * prod((n + p + q - d * (k - 1) - 1) // s + 1 for n, k, p, q, d, s in dims)
    else:
        count = prod(a) * prod(b[1:])
    return count * (2 if case.outputs[0].dtype == "float64" else 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("race", type=Path, help="what race.py wrote with --json")
    parser.add_argument("--suite", default=HERE / "suite.py", help="the one that the race was given")
    args = parser.parse_args()
    cases = {case.name: case for case in runpy.run_path(str(args.suite))["CASES"]}
    peak = float(subprocess.check_output(["go", "run", "-C", HERE.parent, "./fma"]))

    shares = defaultdict(list)
    for row in json.loads(args.race.read_text()):
        arithmetic = 2 * multiply_adds(cases[row["name"]]) / peak
        limit, name = max((row["copy_ns"], "a copy"), (arithmetic, "multiply-adds"))
        shares[row["name"].split("/")[0], name].append(limit / row["ns"]["stridewise"])
    print(f"The peak is {peak:.0f} GFLOP/s. Each case is held to its slower limit.")
    for (family, name), each in shares.items():
        spread = f"{min(each):.0%} to {max(each):.0%}"
        print(f"{family:8}{len(each):3} cases at {geometric_mean(each):4.0%} of the speed of {name} ({spread})")


if __name__ == "__main__":
    main()
