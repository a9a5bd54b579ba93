"""Runs a program under Laggard and the tracer together, on this machine or the test cluster."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CLUSTER = ROOT / "tests/cluster/cluster"
CLUSTER_NODES = 4
CLOCK_SKEW = "250000000,50"

Json = Any


@dataclass(frozen=True)
class Setting:
    build: Path
    folder: Path
    flavour: str
    ranks: int
    seconds: float
    cluster: Path | None  # its state folder

    def program(self, name: str) -> str:
        return str(self.build / "programs" / f"{name}-{self.flavour}")

    def is_crowded(self) -> bool:
        return self.ranks > len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Outcome:
    output: str
    report: Json
    exact: Json  # None if the tracer was not used


def launcher(setting: Setting) -> list[str]:
    ranks = str(setting.ranks)
    if setting.cluster:
        plugin = "pmix" if setting.flavour == "openmpi" else "pmi2"
        nodes = min(setting.ranks, CLUSTER_NODES)
        return ["srun", f"-N{nodes}", "-n", ranks, "--distribution=cyclic", f"--mpi={plugin}"]
    if setting.flavour == "mpich":
        return ["mpiexec.mpich", "-n", ranks]
    return ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", ranks]


def on_site(setting: Setting, words: list[str]) -> list[str]:
    variables = ["OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"]
    if setting.is_crowded():
        variables.append("OMPI_MCA_mpi_yield_when_idle=1")
    if setting.cluster:
        variables.append(f"LAGGARD_TEST_CLOCK_SKEW={CLOCK_SKEW}")
    entry = [str(CLUSTER), "run", str(setting.cluster)] if setting.cluster else []
    limit = ["timeout", str(60 + 20 * setting.seconds)]
    return [*entry, "env", "-C", str(setting.folder), *variables, *limit, *words]


def capture(words: list[str], folder: Path) -> str:
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def profile(
    setting: Setting,
    program: list[str],
    is_traced: bool = True,
    on_line: Callable[[str, Path], None] = lambda line, result: None,
) -> Outcome:
    """Leaves NAME/result, NAME/report.json, NAME/exact.json and NAME/stderr in the folder."""
    folder = setting.folder / f"run-{len(list(setting.folder.glob('run-*'))) + 1}"
    folder.mkdir()
    if is_traced:
        tracer = setting.build / "programs" / f"libtracer-{setting.flavour}.so"
        preload = 'export TRACER_OUTPUT="$0" LD_PRELOAD="$1:$LD_PRELOAD"; shift; exec "$@"'
        program = ["sh", "-c", preload, str(folder), str(tracer), *program]
    laggard = str(setting.build / "bin/laggard")
    result = folder / "result"
    run = [laggard, "run", "--output", str(result)]
    words = on_site(setting, [*run, *launcher(setting), *program])
    lines = []
    with (
        open(folder / "stderr", "w") as errors,
        subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as job,
    ):
        for line in job.stdout or []:
            lines.append(line)
            on_line(line, result)
    if job.returncode != 0:
        raise subprocess.CalledProcessError(
            job.returncode, words, stderr=(folder / "stderr").read_text()
        )

    def read_json(name: str, command: list[str]) -> Json:
        text = capture(command, folder)
        (folder / name).write_text(text)
        return json.loads(text)

    report = read_json("report.json", [laggard, "report", str(result), "--format", "json"])
    exact = None
    if is_traced:
        exact = read_json("exact.json", [str(setting.build / "programs/replay"), str(folder)])
        for trace in folder.glob("*.trace"):
            trace.unlink()
    return Outcome("".join(lines), report, exact)


@contextmanager
def cluster(state: Path, folders: list[Path]) -> Iterator[None]:
    serve = [str(CLUSTER), "serve", str(state), str(CLUSTER_NODES), *map(str, folders)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(serve, stdout=quiet, stderr=quiet) as server:
        try:
            subprocess.run([CLUSTER, "wait", state], check=True)
            yield
        finally:
            server.kill()
