"""What a program read back, each tensor with its golden and its verdict."""

from __future__ import annotations

from dataclasses import dataclass, field

from . import native
from .calls import Call, Tensor, Value, upstream
from .chain import Chain, Meanings
from .host import Candidate, HostLog, Reading
from .loss import equal, relative_error
from .native import Document
from .settings import Checks
from .source import Site, last_assertion

# A tensor this near the exact result is the same quantity, whatever it was made from.
_NEAR = 0.5

# The dtypes that sfpusim's measures lack, each with one whose ULP will do.
_MEASURED_AS = {"uint8": "uint16", "int8": "int32", "fp8_e4m3": "bfloat4_b"}


@dataclass(eq=False)
class Result:
    value: Value
    site: Site
    dtype: str
    exact: Tensor  # The chain of its ops.
    reference: Tensor = None  # The program's own, if one was found.
    reference_site: Site | None = None
    unjudged: list[Call] = field(default_factory=list)  # The first few ops behind it that have no golden.
    replayed: list[Call] = field(default_factory=list)  # Those of them for which a replay stands in.
    verdict: Document = field(default_factory=dict)

    @property
    def golden(self) -> Tensor:
        return self.exact if self.reference is None else self.reference

    def judge(self, data: Tensor, checks: Checks) -> Document:
        """The verdict on the device's values, or on those of another run."""
        verdict = native.judge(self.golden, data, _MEASURED_AS.get(self.dtype, self.dtype), checks)
        return verdict | {"relative_error": relative_error(self.golden, data)}

    def entry(self) -> Document:
        return {
            "line": self.site.line,
            "site": str(self.site),
            "shape": list(self.value.data.shape),
            "output_dtype": self.dtype,
            "golden": "ops" if self.reference is None else "reference",
            "compared_at": self.reference_site and str(self.reference_site),
            "judged": self.reference is not None or not self.unjudged,
            **self.verdict,
        }


def _is_reference(candidate: Candidate, value: Value, exact: Tensor, direct: bool, host: HostLog) -> bool:
    """It must be near the exact result, or be made from the same inputs and not be one of them."""
    near = relative_error(exact, candidate.data) < _NEAR
    if near and candidate.compared_with:
        return direct or exact.numel() > 1
    inputs = [each for call in upstream([value]) for each in call.operands if each in host.roots]
    related = any(host.roots[each] & candidate.roots for each in inputs)
    if not related or any(equal(each.data, candidate.data) for each in inputs):
        return False
    return direct if candidate.compared_with else near


def _results_of(reading: Reading, exact: dict[Value, Tensor], host: HostLog, use_references: bool) -> list[Result]:
    """The reading itself, and what the program made of it on the host if that is what it checks."""
    value = reading.value
    own = Result(value, reading.site, reading.dtype, exact[value])
    candidates = sorted(reading.candidates, key=lambda each: (each.compared_with is None, -each.data.numel()))
    for candidate in candidates if use_references else []:
        compared = candidate.compared_with or value
        direct = equal(compared.data, value.data)
        if not candidate.uploaded and _is_reference(candidate, value, exact[compared], direct, host):
            result = own if direct else Result(compared, candidate.site, reading.dtype, exact[compared])
            result.reference = candidate.data.double().reshape(result.exact.shape)
            result.reference_site = candidate.site
            return [own] if direct else [own, result]
    return [own]


def judged_results(readings: list[Reading], host: HostLog, checks: Checks, meanings: Meanings) -> list[Result]:
    compared = [each.compared_with for reading in readings for each in reading.candidates if each.compared_with]
    chain = Chain([reading.value for reading in readings] + compared, meanings)
    exact = chain.evaluate()
    # The first few ops without a golden behind each value, found in one pass.
    behind: dict[Call | None, list[Call]] = {None: []}
    for call in chain.calls:
        inherited = [each for value in call.operands for each in behind[value.producer]]
        behind[call] = list(dict.fromkeys(inherited + [call] * (call in meanings.unjudged)))[:8]
    results = [each for reading in readings for each in _results_of(reading, exact, host, not checks.round_inputs)]
    for result in results:
        result.unjudged = behind[result.value.producer]
        result.replayed = [call for call in result.unjudged if call in meanings.stand_ins.replayed]
        result.verdict = result.judge(result.value.data, checks)
    return results


def _last_checked(results: list[Result], program: str, line: int) -> list[Result]:
    """Those that the check at this line may be of. What was compared before an earlier `assert` has passed."""
    compared = {each: each.reference_site.line for each in results if each.reference_site}
    earlier = last_assertion(program, line)
    return (
        [each for each, at in compared.items() if at == line]
        or [each for each, at in compared.items() if earlier < at < line]
        or list(compared)
    )


def leading(results: list[Result], program: str, failed_at: int | None) -> Result:
    """The one to explain: the worst of those that the program failed on, or else that fail, or else of all."""
    failing = [each for each in results if not each.verdict["passed"]]
    checked = [] if failed_at is None else _last_checked(results, program, failed_at)
    chosen = checked or failing or (results if failed_at is None else results[-1:])
    return max(reversed(chosen), key=lambda each: (not each.verdict["passed"], each.verdict["relative_error"]))
