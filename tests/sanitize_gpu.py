"""Runs GoogleTest's GPU tests under compute-sanitizer, and gives a verdict for each.

A test that outlasts the limit, or ends its process, is named, and the others go on in a new one.
Give it the GPU alone: beside another process, each launch waits for its turn.

On an H200 a launch costs 60 microseconds under memcheck (460 with three processes on the GPU),
40 under initcheck and 5,300 under racecheck. racecheck also examines each access to shared memory
on the host: about a million a second from one block, and 12 million from 132 blocks on 16 cores.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

# The sanitizer waits for launches, and takes memory of its own.
LEFT_OUT = "ForeignGpu.WorkIsQueued*:ForeignGpu.WorkspacesFit*"
FLAGS = ["--show-backtrace", "device", "--print-limit", "0", "--require-cuda-init", "no"]
# Some tests ask for more memory than there is.
FLAGS += ["--report-api-errors", "no"]
WITHOUT_SHARED_MEMORY = "regex=(for_each|job|job_run|sweep|system)_kernel"
TOOL_FLAGS = {
    "memcheck": [],
    "initcheck": [],
    # It reports hazards within cuSPARSE's own kernels, and sees only those in shared memory.
    "racecheck": ["--kernel-name", "kns=rhodes", "--kernel-name-exclude", WITHOUT_SHARED_MEMORY],
}
STARTS = re.compile(r"\[ RUN      \] (\S+)")
ENDS = re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] .* ms\)")
REPORTS = re.compile(r"========= (?!COMPUTE-SANITIZER|\w+ SUMMARY)\S")


def list_tests(program, pattern):
    listing = subprocess.check_output(
        [program, "--gtest_list_tests", f"--gtest_filter={pattern}"], text=True
    )
    tests, suite = [], ""
    for line in listing.splitlines():
        if line.startswith(" "):
            tests.append(suite + line.split()[0])
        elif line:
            suite = line.split()[0]
    return tests


def run_process(command, limit):
    """Yields the name, verdict and output of each test that starts."""
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    late = threading.Event()

    def stop():
        late.set()
        os.killpg(process.pid, signal.SIGKILL)

    def watch():
        timer = threading.Timer(limit, stop)
        timer.start()
        return timer

    timer = watch()
    name, ending, lines = None, None, []

    def outcome():
        verdict = {"OK": "clean", "FAILED": "failed", "SKIPPED": "skipped"}.get(ending)
        if any(map(REPORTS.search, lines)):
            verdict = "reported"
        # Each thread repeats a report, so one line stands for all that differ only in numbers.
        distinct = {re.sub(r"0x\w+|\b\d+\b", "", line): line for line in lines}
        output = "".join(list(distinct.values())[:60])
        return name, verdict or ("unfinished" if late.is_set() else "crashed"), output

    # A report may follow its test's last line, so a test is judged when the next one starts.
    for line in process.stdout:
        if start := STARTS.search(line):
            if name:
                yield outcome()
            timer.cancel()
            timer = watch()
            name, ending, lines = start[1], None, []
        elif end := ENDS.search(line):
            ending = end[1]
        else:
            lines.append(line)
    timer.cancel()
    process.wait()
    yield outcome()


def check(given, tool, tests):
    verdicts = []
    while tests:
        command = ["compute-sanitizer", "--tool", tool, *FLAGS, *TOOL_FLAGS[tool], given.program]
        command.append("--gtest_filter=" + ":".join(tests))
        start = time.monotonic()
        for name, verdict, output in run_process(command, given.limit):
            seconds, start = time.monotonic() - start, time.monotonic()
            print(f"{tool} {verdict} {name or tests[0]} {seconds:.1f} s", flush=True)
            if verdict not in ("clean", "unfinished"):
                print(output, flush=True)
            verdicts.append((tool, verdict))
            tests.remove(name or tests[0])
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--tools", default="memcheck,initcheck,racecheck")
    parser.add_argument("--filter", default="*gpu*:*Gpu*", help="GoogleTest's")
    parser.add_argument("--limit", type=float, default=3600, help="seconds for one test")
    parser.add_argument("--after", type=Path, help="earlier output, whose clean tests are not run")
    given = parser.parse_args()
    # racecheck crashes in a graph's WHILE loop, and memcheck takes a kernel's read of its own
    # parameters there for one out of bounds.
    os.environ.setdefault("RHODES_GRAPH_LOOPS", "0")
    os.environ["RHODES_TEST_INSTRUMENTED"] = "1"
    left_out = list_tests(given.program, LEFT_OUT)
    tests = [each for each in list_tests(given.program, given.filter) if each not in left_out]
    earlier = given.after.read_text() if given.after else ""
    counts = Counter()
    for tool in given.tools.split(","):
        waiting = [each for each in tests if f"{tool} clean {each} " not in earlier]
        counts.update(check(given, tool, waiting))
    for (tool, verdict), count in sorted(counts.items()):
        print(f"{tool}: {count} {verdict}")
    return int(not tests or any(verdict != "clean" for _, verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
