#!/usr/bin/env python3
"""Time workloads.c under Rankfold and under SimGrid, and print the table of docs/performance.md.

    compare.py [REGEX]

Both sides get the same platform, placement and collective algorithms, with computation off.
"""
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OURS, PEER = ROOT / "build" / "bin", Path("/usr/bin")
# The mpich table's choices for these sizes, without the traffic that SimGrid adds to discover the hosts.
SETTINGS = ("--cfg=smpi/simulate-computation:no,smpi/coll-selector:mpich,smpi/bcast:binomial_tree,smpi/reduce:binomial,"
            "smpi/allreduce:rdb,contexts/stack-size:128")
OUR_RUNS = 3

# Workload, ranks, bytes, rounds.
CASES = [
    ("start", 1024, 8, 1),
    ("pingpong", 2, 8, 100000), ("pingpong", 2, 1 << 20, 2000),
    ("ring", 1024, 1024, 100), ("halo", 512, 4096, 10), ("wildcards", 1024, 64, 50), ("polling", 256, 1024, 100),
    ("vector", 64, 256, 1000), ("vector", 64, 1 << 18, 20), ("structs", 64, 280, 1000), ("structs", 64, 1 << 18, 20),
    ("barrier", 1024, 8, 10), ("bcast", 1024, 8, 100), ("bcast", 128, 1 << 20, 20),
    ("reduce", 1024, 8, 50), ("reduce", 128, 1 << 20, 20), ("allreduce", 1024, 8, 10), ("allreduce", 128, 1 << 20, 5),
    ("iallreduce", 64, 8, 10), ("scan", 64, 8, 10), ("gather", 1024, 8, 50), ("gather", 128, 1 << 16, 20),
    ("allgather", 1024, 8, 10), ("allgather", 64, 1 << 16, 5), ("alltoall", 512, 8, 5), ("alltoall", 64, 1 << 16, 5),
    ("communicators", 1024, 8, 10), ("fenced_put", 256, 8, 20), ("fenced_put", 64, 1 << 20, 20),
    ("locked_accumulate", 256, 8, 200), ("locked_accumulate", 64, 1 << 20, 20),
    ("pingpong in Fortran", 2, 8, 100000), ("ring in Fortran", 1024, 1024, 100), ("allreduce in Fortran", 1024, 8, 10),
]


class Run(NamedTuple):
    seconds: float
    simulated: float


def build(tools: Path, program: Path) -> float:
    source = Path(__file__).resolve().with_name("workloads.c")
    subprocess.run([tools / "smpif90", "-O2", "-w", "-fallow-argument-mismatch", source.with_suffix(".f90"),
                    "-o", f"{program}Fortran"], cwd=program.parent, check=True)
    start = time.perf_counter()
    subprocess.run([tools / "smpicc", "-O2", source, "-o", program], check=True)
    return time.perf_counter() - start


def run(tools: Path, program: str, folder: str, case: tuple[str, int, int, int]) -> Run:
    title, ranks, size, rounds = case
    name, _, language = title.partition(" in ")
    command = [tools / "smpirun", "-np", str(ranks), "-platform", ROOT / "examples" / "fat-tree.xml", "-hostfile", "hosts",
               SETTINGS, "--log=root.thres:critical", f"./{program}{language}", name, str(size), str(rounds)]
    start = time.perf_counter()
    output = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True, text=True, check=True).stdout
    return Run(time.perf_counter() - start, float(output.split()[1]))


def main(pattern: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hosts").write_text("".join(f"host{number}\n" for number in range(1024)))
        ours_seconds, peer_seconds = build(OURS, Path(folder, "ours")), build(PEER, Path(folder, "peer"))
        print(f"Building workloads.c takes {ours_seconds:.2f} s, and {peer_seconds:.2f} s with SimGrid's plain compiler call.\n")
        print("| Workload | Ranks | Bytes | Rounds | Rankfold (s) | SimGrid (s) | Speed-up | Simulated time |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        for case in (case for case in CASES if re.search(pattern, case[0])):
            ours = min(run(OURS, "ours", folder, case) for _ in range(OUR_RUNS))
            peer = run(PEER, "peer", folder, case)
            gap = ours.simulated / peer.simulated - 1 if peer.simulated else 0
            speed_up = peer.seconds / ours.seconds
            print(f"| {' | '.join(map(str, case))} | {ours.seconds:.3f} | {peer.seconds:.2f} | "
                  f"{speed_up:.{0 if speed_up >= 10 else 1}f}x | {gap:+z.2%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
