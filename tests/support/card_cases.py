"""Runs ttnn cases and points from silicon on the card, in ttnn's interpreter: JSON lines in, and tagged ones out.

Beside each result goes what the card reported while it was computed.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

TAG = "@outcome "


def main():
    sys.path.insert(0, str(Path(__file__).parent.parent / "data" / "ttnn"))
    import check_points
    import run_cases
    import ttnn

    card = ctypes.CDLL(os.environ["TT_METAL_SIMULATOR"])
    card.sfpusim_card_report.restype = ctypes.c_char_p
    device = ttnn.open_device(device_id=0, l1_small_size=32768)
    for line in sys.stdin:
        case = json.loads(line)
        if "points" in case:
            outcome = {"wrong": check_points.differences(case, device)}
        else:
            outcome = run_cases.run_case(case, device, None)
        print(f"\n{TAG}{json.dumps(outcome | json.loads(card.sfpusim_card_report()))}", flush=True)
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
