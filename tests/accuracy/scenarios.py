"""Every scenario runs one or two jobs, and returns the figures that judge them."""

import json
import re
import time
import urllib.request
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import figures
from figures import Figure
from jobs import ROOT, Outcome, Setting, capture, profile
from one_sided import ONE_SIDED_SCENARIOS

Scenario = Callable[[Setting], list[Figure]]

EXACT_EXCHANGES = (
    "late_sender late_receiver wrong_order waitall waitany sendrecv probe wildcard persistent "
    "polling polling_probe interrupted_polling work_between_polls threads barrier allreduce "
    "broadcast reduce scan nonblocking_collective neighbourhood"
).split()
HARD_EXCHANGES = (
    "step_tags tags_out_of_order mixed_wildcards dup_twice idup split create_group "
    "intercommunicator reused_handles"
).split()


def waits_program(setting: Setting, work: str, exchange: str, *options: str) -> list[str]:
    sleep = ["sleep"] if setting.is_crowded() else []
    return [setting.program("waits"), work, exchange, str(setting.seconds), *sleep, *options]


def wait_kinds(exchange: str, setting: Setting) -> list[Figure]:
    outcome = profile(setting, waits_program(setting, "imbalanced", exchange))
    return [
        *figures.waits(outcome, may_be_unattributed=exchange in HARD_EXCHANGES),
        figures.no_wrong_rank(outcome.report, 0),
        figures.no_error(outcome.report),
    ]


def cause(function: str, words: list[str], setting: Setting) -> list[Figure]:
    outcome = profile(setting, waits_program(setting, *words))
    culprits = set(range(setting.ranks)) if words[0] == "rotating" else {0}
    return [*figures.blame(outcome.report, function, culprits), *figures.waits(outcome)]


def chain(setting: Setting) -> list[Figure]:
    return cause("extra_work", ["imbalanced", "chain"], replace(setting, ranks=5))


def long_steps(setting: Setting) -> list[Figure]:
    two_steps = replace(setting, seconds=120)
    return cause("extra_work", ["imbalanced", "allreduce", "step=60"], two_steps)


def fortran_write(setting: Setting) -> list[Figure]:
    program = [setting.program("fortran_write"), str(setting.seconds)]
    return figures.blame(profile(setting, program, is_traced=False).report, "write_checkpoint", {0})


def two_causes(setting: Setting) -> list[Figure]:
    report = profile(setting, waits_program(setting, "two_causes", "allreduce")).report
    first = report["causes"][:2]
    caused = sum(found["caused_wait_seconds"] for found in first)
    share = caused / max(figures.all_caused(report), 1e-9)
    expected = [("extra_work", "0"), ("lesser_work", str(setting.ranks - 1))]
    return [
        figures.equal("causes", [(found["function"], found["ranks"]) for found in first], expected),
        figures.at_most("blame on neither", 1 - share, 1 - figures.LEAST_BLAME),
    ]


def blameless(words: list[str], setting: Setting) -> list[Figure]:
    outcome = profile(setting, waits_program(setting, *words))
    return [figures.no_culprit(outcome.report), *figures.waits(outcome)]


def prediction(setting: Setting) -> list[Figure]:
    program = waits_program(setting, "imbalanced", "allreduce")
    reports = [profile(setting, words, False).report for words in (program, [*program, "balanced"])]
    return [figures.prediction(*reports)]


def self_timed(setting: Setting) -> list[Figure]:
    sleep = ["sleep"] if setting.is_crowded() else []
    outcome = profile(setting, [setting.program("self_timed"), str(setting.seconds), *sleep], False)
    ranks = [json.loads(line) for line in outcome.output.splitlines()]
    calls = {call["call"]: call for call in outcome.report["mpi"]}
    useful = [rank["useful_seconds"] for rank in ranks]
    balance = sum(useful) / len(useful) / max(useful)
    reported = outcome.report["efficiency"]["load_balance"]
    return [
        figures.near("load balance", reported, balance, 1, 0.02),
        *(
            figures.equal(f"{call} {field}", calls[call][field], sum(r[table][call] for r in ranks))
            for table, field in (("counts", "count"), ("bytes", "bytes"))
            for call in ranks[0][table]
        ),
        *figures.agent_cost(outcome.report),
    ]


def seconds_until_imbalance_shows(result: Path) -> float:
    start = time.monotonic()
    url = (result / "metrics-url").read_text().strip()
    while time.monotonic() - start < 4:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            gauge = re.search(r"^laggard_load_balance_ratio\S* (\S+)", page.read().decode(), re.M)
        if gauge and float(gauge[1]) < 0.9:
            break
        time.sleep(0.05)
    return time.monotonic() - start


def midrun(setting: Setting) -> list[Figure]:
    """Load balance falls from 1 to 0.7 halfway. The metrics are on loopback, so it runs here."""
    setting = replace(setting, seconds=max(setting.seconds, 10), cluster=None)
    delays = []

    def watch(_: str, result: Path) -> None:
        delays.append(seconds_until_imbalance_shows(result))

    profile(setting, waits_program(setting, "from_midway", "allreduce"), False, watch)
    return [figures.at_most("seconds until load balance is under 0.9", delays[0], 2, ".2f")]


def run_lammps(setting: Setting, is_balanced: bool, is_traced: bool) -> Outcome:
    script = str(ROOT / "examples/imbalanced.lammps")
    variables = ["-var", "steps", str(int(150 * setting.seconds))]
    variables += ["-var", "balance", "yes" if is_balanced else "no"]
    program = ["lmp", "-in", script, "-log", "none", *variables]
    return profile(replace(setting, flavour="openmpi"), program, is_traced)


def lammps(setting: Setting) -> list[Figure]:
    outcome = run_lammps(setting, is_balanced=False, is_traced=True)
    timer = re.findall(r"^Pair +\| +(\S+) +\| +\S+ +\| +(\S+)", outcome.output, re.M)[-1]
    least, most = map(float, timer)
    top = outcome.report["functions"][0]
    return [
        figures.equal("top function", top["name"], "LAMMPS_NS::PairLJCut::compute(int, int)"),
        figures.near("its minimum", top["self_seconds"]["min"], least, most, 0.1),
        figures.near("its maximum", top["self_seconds"]["max"], most, most, 0.1),
        *figures.waits(outcome),
        figures.no_error(outcome.report),
        *figures.agent_cost(outcome.report),
    ]


def lammps_prediction(setting: Setting) -> list[Figure]:
    reports = [run_lammps(setting, balanced, is_traced=False).report for balanced in (False, True)]
    return [figures.prediction(*reports)]


def application(setting: Setting, program: list[str]) -> list[Figure]:
    outcome = profile(replace(setting, flavour="openmpi"), program)
    return [*figures.waits(outcome), figures.no_error(outcome.report)]


def prepare_hpcc(setting: Setting) -> list[str]:
    lines = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text().splitlines()
    values = {"Ns": int(1000 * setting.seconds**0.5), "Ps": 1, "Qs": setting.ranks}
    for place, line in enumerate(lines):
        if (name := line.split()[-1]) in values:
            lines[place] = f"{values[name]} {name}"
    (setting.folder / "hpccinf.txt").write_text("\n".join(lines) + "\n")
    return ["hpcc"]


def hpcc(setting: Setting) -> list[Figure]:
    return application(setting, prepare_hpcc(setting))


def prepare_gromacs(setting: Setting) -> list[str]:
    """A box of water, with long-range electrostatics."""
    (setting.folder / "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        "[ system ]\nWater\n[ molecules ]\n"
    )
    (setting.folder / "grompp.mdp").write_text(
        "dt = 0.001\nnsteps = -1\ncoulombtype = PME\ngen-vel = yes\ngen-seed = 1\n"
    )
    capture("gmx solvate -cs spc216 -box 5 4 4 -o conf.gro -p topol.top".split(), setting.folder)
    capture(["gmx", "grompp"], setting.folder)
    hours = str(setting.seconds / 3600)
    return ["gmx_mpi", "mdrun", "-ntomp", "1", "-notunepme", "-maxh", hours]


def gromacs(setting: Setting) -> list[Figure]:
    return application(setting, prepare_gromacs(setting))


SCENARIOS: dict[str, Scenario] = {
    "self_timed": self_timed,
    "midrun": midrun,
    **{name: partial(wait_kinds, name) for name in EXACT_EXCHANGES + HARD_EXCHANGES},
    "finalize": partial(wait_kinds, "none"),
    "followed_by_balanced": partial(cause, "extra_work", ["followed_by_balanced", "allreduce"]),
    "chain": chain,
    "rotating": partial(cause, "extra_work", ["rotating", "allreduce"]),
    "fwrite": partial(cause, "write_checkpoint", ["writing", "barrier"]),
    "fortran_write": fortran_write,
    "sleep": partial(cause, "take_a_nap", ["sleeping", "barrier"]),
    "mutex": partial(cause, "update_table", ["locking", "barrier"]),
    "short_steps": partial(cause, "extra_work", ["imbalanced", "allreduce", "step=0.0001"]),
    "long_steps": long_steps,
    "two_causes": two_causes,
    "balanced": partial(blameless, ["even", "allreduce"]),
    "bandwidth": partial(blameless, ["none", "bandwidth"]),
    "prediction": prediction,
    "lammps": lammps,
    "lammps_prediction": lammps_prediction,
    "hpcc": hpcc,
    "gromacs": gromacs,
    **ONE_SIDED_SCENARIOS,
}
