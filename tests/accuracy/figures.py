"""Compares a report with the truth, one figure at a time."""

from dataclasses import dataclass

from jobs import Json, Outcome

WAIT_TOLERANCE = 0.02
LEAST_BLAME = 0.8


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    bound: str
    holds: bool


def at_most(name: str, value: float, bound: float, form: str = ".2%") -> Figure:
    return Figure(name, format(value, form), f"<= {bound:{form}}", value <= bound)


def equal(name: str, value: object, expected: object) -> Figure:
    return Figure(name, str(value), f"= {expected}", value == expected)


def near(name: str, value: float, truth: float, whole: float, tolerance: float) -> Figure:
    error = abs(value - truth) / whole
    text = f"{error:.2%} ({value:.3f}, truly {truth:.3f})"
    return Figure(name, text, f"<= {tolerance:.0%}", error <= tolerance)


def waits(outcome: Outcome, may_be_unattributed: bool = False) -> list[Figure]:
    """The worst error of any rank and kind, as a share of the run time, and any other miss."""
    elapsed = outcome.exact["elapsed_seconds"]
    scored: list[tuple[float, Figure]] = []
    for exact, rank in zip(outcome.exact["ranks"], outcome.report["ranks"], strict=True):
        allowance = (rank["unattributed_seconds"] or 0) if may_be_unattributed else 0
        truths = {**exact["wait_seconds"], "wrong_order": exact["wrong_order_seconds"]}
        values = {**rank["wait_seconds"], "wrong_order": rank["wrong_order_seconds"]}
        for kind, truth in truths.items():
            value = values[kind] or 0
            excused = min(allowance, max(truth - value, 0))
            name = f"rank {rank['rank']} {kind}"
            if excused > WAIT_TOLERANCE * elapsed:
                name += " + unattributed"
            figure = near(name, value + excused, truth, elapsed, WAIT_TOLERANCE)
            scored.append((abs(value + excused - truth), figure))
    scored.sort(key=lambda entry: -entry[0])
    return [figure for place, (_, figure) in enumerate(scored) if place == 0 or not figure.holds]


def ranks_in(text: str) -> set[int]:
    spans = [[int(end) for end in part.split("-")] for part in text.split(",") if part]
    return {rank for span in spans for rank in range(span[0], span[-1] + 1)}


def all_caused(report: Json) -> float:
    return float(sum(rank["caused_wait_seconds"] or 0 for rank in report["ranks"]))


def blame(report: Json, function: str, ranks: set[int]) -> list[Figure]:
    """The function's and the ranks' shares of all waiting that was traced to a rank."""
    total = max(all_caused(report), 1e-9)
    causes = [cause for cause in report["causes"] if function in cause["function"]]
    shares = {
        function: sum(cause["caused_wait_seconds"] for cause in causes) / total,
        f"ranks {sorted(ranks)}": sum(report["ranks"][r]["caused_wait_seconds"] or 0 for r in ranks)
        / total,
    }
    named = sorted(ranks_in(causes[0]["ranks"])) if causes else []
    return [
        *(
            Figure(f"blame on {name}", f"{part:.0%}", f">= {LEAST_BLAME:.0%}", part >= LEAST_BLAME)
            for name, part in shares.items()
        ),
        equal("the cause's ranks", named, sorted(ranks)),
    ]


def no_wrong_rank(report: Json, culprit: int) -> Figure:
    wrong = all_caused(report) - (report["ranks"][culprit]["caused_wait_seconds"] or 0)
    core_seconds = report["job"]["elapsed_seconds"] * report["job"]["ranks"]
    return at_most("core time blamed on other ranks", wrong / core_seconds, WAIT_TOLERANCE)


def no_culprit(report: Json) -> Figure:
    named = [cause["function"] for cause in report["causes"]]
    named += [found["kind"] for found in report["findings"] if found["kind"] == "load_imbalance"]
    return equal("causes named", named, [])


def no_error(report: Json) -> Figure:
    errors = [found["message"] for found in report["findings"] if found["severity"] == "error"]
    return equal("errors reported", errors, [])


def prediction(imbalanced: Json, balanced: Json) -> Figure:
    predicted = imbalanced["causes"][0]["balanced_elapsed_seconds"] if imbalanced["causes"] else 0
    real = balanced["job"]["elapsed_seconds"]
    return near("predicted balanced run time", predicted, real, real, 0.1)


def agent_cost(report: Json) -> list[Figure]:
    cpu_seconds = max(node["agent_cpu_seconds"] for node in report["nodes"])
    peak_bytes = max(node["agent_peak_bytes"] for node in report["nodes"])
    return [
        at_most("agent's share of a core", cpu_seconds / report["job"]["elapsed_seconds"], 0.003),
        at_most("agent's peak memory, MB", peak_bytes / 1e6, 50, ".1f"),
    ]
