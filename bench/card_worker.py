"""Keeps a device open, and runs each of card_bench.py's workloads that standard input names.

Usage, in ttnn's interpreter: python card_worker.py ANSWERS, a file descriptor that gets a line of JSON for the opening,
and then one for each "NAME SIZE". SIZE repeats the rows of the workload's first input.
"""

import json
import os
import resource
import sys

import card_bench


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    import torch
    import ttnn

    with os.fdopen(int(sys.argv[1]), "w", buffering=1) as answers:
        before = peak_megabytes()
        device = ttnn.open_device(device_id=0)
        opened = peak_megabytes()
        workloads = card_bench.workloads()
        print(json.dumps({"megabytes": opened - before, "workloads": list(workloads)}), file=answers)
        for name, size in map(str.split, sys.stdin):
            op, (first, *others) = workloads[name]
            rows = first if size == "1" else torch.cat([first] * int(size), dim=-2)
            run = card_bench.run_once(device, (op, [rows, *others]))
            print(json.dumps(run | {"megabytes": peak_megabytes()}), file=answers)
        ttnn.close_device(device)


if __name__ == "__main__":
    main()
