"""python -m benchmarks [WORD...] times the cases whose names hold any of the words, and prints a Markdown table."""

import compileall
import importlib
import os
import sys
import warnings

# These slow the peers' linear algebra down on some machines, and must go before NumPy is loaded.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

_PARTS = [
    "library",
    "answers",
    "groups",
    "further_groups",
    "panels",
    "instruments",
    "penalties",
    "rolling",
    "curves",
    "commands",
]


def _time(seconds):
    value, unit = (
        (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    )
    return f"{float(f'{value:.3g}'):g} {unit}"


def _row(name, results):
    (seconds, megabytes), read = results.pop("sixsums"), results.pop("read", None)
    peers = sorted(results.items(), key=lambda item: item[1])
    cells = [name, _time(seconds) + (f" (one read: {_time(read[0])})" if read else ""), f"{megabytes:,.0f}"]
    # R runs in a process of its own, whose memory is not measured.
    sizes = {peer: "" if peer == "fixest" else f", {memory:,.0f} MB" for peer, (_, memory) in peers}
    cells.append("; ".join(f"{peer} {_time(time)}{sizes[peer]}" for peer, (time, _) in peers))
    ratio = f"{peers[0][1][0] / seconds:.2f}" if peers else ""
    return f"| {' | '.join(cells)} | {f'**{ratio}**' if peers and float(ratio) < 1 else ratio} |"


def main(words):
    import sixsums

    from . import page, timing
    from .inputs import columns

    # As pip does when it installs a package.
    compileall.compile_dir(sixsums.__path__[0], quiet=1)
    warnings.simplefilter("ignore")
    # The calls are timed warm, with the kernel loaded.
    sixsums.fit(columns(5_000_000)).to_dict()
    print("| work | sixsums | MB | peers | ratio |\n| --- | --- | ---: | --- | ---: |")
    parts = [importlib.import_module(f".{name}", __package__) for name in _PARTS]
    for name, contest in (case for part in parts for case in part.CASES.items()):
        if not words or any(word in name for word in words):
            print(_row(name, timing.run(contest())), flush=True)
    for errors in ("lines", "squares"):
        name = f"page redraw, 2,000 points, errors as {errors}"
        if not words or any(word in name for word in words):
            print(f"| {name} | {_time(page.redraw_seconds(errors))} | | | |")


main(sys.argv[1:])
