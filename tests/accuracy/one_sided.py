"""One-sided waits and phases, judged by programs that time their own waiting."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import figures
from figures import Figure
from jobs import Outcome, Setting, capture, launcher, on_site, profile

TOLERANCE = 0.05

# Open MPI 4.1's OpenSHMEM crashes as it exits if the component osc/rdma is loaded.
FOR_SHMEM = ["OMPI_MCA_osc=^rdma", "UCX_TLS=sm,self"]
# These make the target carry out each access itself.
IN_SOFTWARE = ["OMPI_MCA_osc=pt2pt", "MPIR_CVAR_NOLOCAL=1", "UCX_TLS=sm,self"]
IN_MEMORY = ["OMPI_MCA_osc=sm"]


def run_known(setting: Setting, program: str, variables: list[str], *scenarios: str) -> Outcome:
    if program in ("shmem", "coarrays"):
        setting = replace(setting, flavour="openmpi")
    if setting.cluster and program != "shmem":
        variables = IN_SOFTWARE
    work = "sleep" if setting.is_crowded() else "spin"
    words = [setting.program(program), str(setting.seconds / len(scenarios)), work, *scenarios]
    return profile(setting, ["env", *variables, *words], is_traced=False)


def own_waiting(outcome: Outcome, scenario: str) -> dict[int, float]:
    lines = [json.loads(line) for line in outcome.output.splitlines() if '"scenario"' in line]
    return {line["rank"]: line["waited_seconds"] for line in lines if line["scenario"] == scenario}


def worst_wait(outcome: Outcome, kind: str, truths: dict[int, float]) -> Figure:
    values = [float(rank["wait_seconds"][kind] or 0) for rank in outcome.report["ranks"]]
    rank = max(truths, key=lambda rank: abs(values[rank] - truths[rank]))
    elapsed = outcome.report["job"]["elapsed_seconds"]
    return figures.near(f"rank {rank} {kind}", values[rank], truths[rank], elapsed, TOLERANCE)


def wait(program: str, scenario: str, kind: str, env: list[str], setting: Setting) -> list[Figure]:
    outcome = run_known(setting, program, env, scenario)
    return [
        worst_wait(outcome, kind, own_waiting(outcome, scenario)),
        *figures.blame(outcome.report, "extra_work", {0}),
        figures.no_error(outcome.report),
    ]


def regions(setting: Setting) -> list[Figure]:
    outcome = run_known(setting, "phases", [], "even", "uneven")
    found = {region["name"]: region for region in outcome.report["regions"]}
    judged = []
    for name in ("even", "uneven"):
        elapsed = found[name]["elapsed_seconds"]["max"]
        useful = [elapsed - waited for waited in own_waiting(outcome, name).values()]
        balance = sum(useful) / len(useful) / max(useful)
        value = found[name]["efficiency"]["load_balance"]
        judged.append(figures.near(f"load balance of {name}", value, balance, 1, 0.02))
    causes = {name: [cause["function"] for cause in found[name]["causes"]] for name in found}
    return [
        *judged,
        figures.equal("causes in even", causes["even"], []),
        figures.equal("causes in uneven", causes["uneven"], ["extra_work"]),
    ]


def rebalance(setting: Setting) -> list[Figure]:
    program = [setting.program("rebalance")]
    alone = capture(on_site(setting, [*launcher(setting), *program]), setting.folder)
    steered = profile(setting, program, is_traced=False).output
    (before, result), (after, same) = (
        re.findall(r"took (\S+) s; the fuel left is (\S+)", text)[0] for text in (alone, steered)
    )
    return [
        figures.at_most(f"{after} s, against {before} s", float(after) / float(before), 0.8, ".2f"),
        figures.equal("its result", same, result),
    ]


KNOWN_WAITS = [
    ("rma", "fence", "wait_at_fence", []),
    ("rma", "release", "wait_at_window", []),
    ("rma", "late_post", "late_post", []),
    ("rma", "early_wait", "early_wait", []),
    ("rma", "lock", "lock_contention", []),
    ("rma", "progress", "wait_for_progress", IN_SOFTWARE),
    ("rma", "flush_all", "wait_for_progress", IN_SOFTWARE),
    ("shmem", "barrier", "wait_at_barrier", FOR_SHMEM),
    ("shmem", "subset", "wait_at_barrier", FOR_SHMEM),
    ("shmem", "reduce", "wait_at_nxn", FOR_SHMEM),
    ("shmem", "broadcast", "late_broadcast", FOR_SHMEM),
    ("shmem", "allocate", "wait_at_window", FOR_SHMEM),
    ("shmem", "lock", "lock_contention", FOR_SHMEM),
    ("shmem", "wait_until", "wait_for_value", FOR_SHMEM),
    ("shmem", "test", "wait_for_value", FOR_SHMEM),
    ("coarrays", "sync_all", "wait_at_barrier", []),
    ("coarrays", "sync_images", "late_sender", []),
    ("coarrays", "co_sum", "wait_at_nxn", []),
    ("coarrays", "lock", "lock_contention", []),
    ("coarrays", "event", "wait_for_value", []),
]

ONE_SIDED_SCENARIOS: dict[str, Callable[[Setting], list[Figure]]] = {
    **{f"{known[0]}_{known[1]}": partial(wait, *known) for known in KNOWN_WAITS},
    "rma_no_progress": partial(wait, "rma", "progress", "wait_for_progress", IN_MEMORY),
    "regions": regions,
    "rebalance": rebalance,
}
