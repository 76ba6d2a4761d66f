"""What the simulated device returns for given values."""

import numpy as np


def outputs(sfpusim, op, *operands, options="", dtype=np.float32):
    """Runs `op` on the operands, which are arrays or lists. A run with diagnostics is a failure."""
    arguments = options.split()
    for index, values in enumerate(operands):
        np.save(sfpusim.folder / f"in{index}.npy", np.asarray(values, dtype=dtype))
        arguments += ["--input", f"in{index}.npy"]
    report = sfpusim.json("run", op, *arguments, "--output", "out.npy")
    assert report["diagnostics"] == []
    return np.load(sfpusim.folder / "out.npy")


def exact_text(values):
    """A form in which two NaNs are equal, and 0 and -0 are not."""
    return [repr(float(value)) for value in np.asarray(values, dtype=np.float32).ravel()]
