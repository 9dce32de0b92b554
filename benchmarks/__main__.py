import sys

from benchmarks import repaint, simulated, trials

BENCHMARKS = {"trials": trials, "simulated": simulated, "repaint": repaint}

for name in sys.argv[1:] or BENCHMARKS:
    table = BENCHMARKS[name].measure()
    print(f"\n{BENCHMARKS[name].__doc__}\n")
    for row in (table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)):
        print("|", " | ".join(map(str, row)), "|")
