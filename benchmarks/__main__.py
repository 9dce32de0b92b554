import sys
from importlib import import_module

BENCHMARKS = (
    "peers",
    "simulated",
    "comparison",
    "protocol",
    "bias",
    "hearing",
    "cases",
    "risk",
    "goals",
    "speed",
    "scaling",
    "repaint",
)

for name in sys.argv[1:] or BENCHMARKS:
    benchmark = import_module(f"benchmarks.{name}")
    found = benchmark.measure()
    print(f"\n{benchmark.__doc__}")
    for title, table in found.items() if isinstance(found, dict) else [("", found)]:
        print(f"\n{title}\n" if title else "")
        cells = table.astype(object).fillna("–").itertuples(index=False)
        for row in (table.columns, ["---"] * table.shape[1], *cells):
            print("|", " | ".join(map(str, row)), "|", flush=True)
