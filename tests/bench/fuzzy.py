#!/usr/bin/env python3
"""Times Fuzzy Lookup on mistyped names, and holds a sample of its matches against all pairs."""

import argparse
import csv
import itertools
import random
import string
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

THRESHOLD = 0.8
FLOW = f"""weir: 1
flows:
  match:
    components:
      typed: {{type: csv_source, path: typed.csv}}
      known: {{type: csv_source, path: known.csv}}
      found: {{type: fuzzy_lookup, input: typed, reference: known, keys: {{name: name}}, threshold: {THRESHOLD}}}
      out: {{type: csv_destination, input: found, path: out.csv}}
"""
ONSETS = "m s l r b h d c j k t n w g p f v br ch st sh gr".split() + [""]
VOWELS = "a e i o a e u ie y ou".split()
CODAS = ["", "", "", *"n r l s t m ck rd ll".split()]
ENDINGS = ["", "", "", *"son er ez man ton ley s ski berg".split()]


def skewed(rng: random.Random, distinct: int, rows: int, endings: list[str]) -> list[str]:
    """Names under a Zipf law, flattened at the top so that the commonest has one or two in a hundred."""

    def syllable() -> str:
        return rng.choice(ONSETS) + rng.choice(VOWELS) + rng.choice(CODAS)

    names = [syllable() + syllable() + rng.choice(endings) for _ in range(distinct)]
    weights = list(itertools.accumulate(1 / (rank + 8) for rank in range(distinct)))
    return rng.choices(names, cum_weights=weights, k=rows)


def mistyped(rng: random.Random, name: str) -> str:
    for _ in range(rng.choices([1, 2, 3], [6, 3, 1])[0]):
        at, letter = rng.randrange(len(name)), rng.choice(string.ascii_lowercase)
        here, following = name[at], name[at + 1 : at + 2]
        changed = rng.choice([letter + following, following, letter + here + following, following + here])
        name = name[:at] + changed + name[at + 2 :] or name
    return " ".join(name.split())


def distance(left: str, right: str) -> int:
    older: list[int] = []
    old = list(range(len(right) + 1))
    for i, letter in enumerate(left):
        row = [i + 1]
        for j, other in enumerate(right):
            row.append(min(old[j + 1] + 1, row[j] + 1, old[j] + (letter != other)))
            if i and j and letter == right[j - 1] and other == left[i - 1]:
                row[-1] = min(row[-1], older[j - 1] + 1)
        older, old = old, row
    return old[-1]


def letters_of(name: str) -> int:
    """Eight bits for each letter, of which as many are set as it comes."""
    return sum(((1 << min(count, 8)) - 1) << ord(letter) % 32 * 8 for letter, count in Counter(name).items())


def best_similarity(name: str, known: dict[str, int]) -> float:
    """Each letter that one name lacks takes an edit, which rules most pairs out cheaply."""
    own, most = letters_of(name), len(name) * (1 - THRESHOLD) / THRESHOLD + 0.001
    near = (other for other, letters in known.items() if (own & ~letters).bit_count() <= most)
    near = (other for other in near if (known[other] & ~own).bit_count() <= most)
    lengths = ((other, max(len(name), len(other))) for other in near)
    return max(((longer - distance(name, other)) / longer for other, longer in lengths), default=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, default=Path("build/weir"))
    parser.add_argument("--scale", type=float, default=1, help="1 is 100,000 names against a million")
    parser.add_argument("--sample", type=int, default=200, help="how many names to hold against all pairs")
    parser.add_argument("--scratch", default="/var/tmp")
    arguments, for_weir = parser.parse_known_args()
    rng, rows = random.Random(1), int(1_000_000 * arguments.scale)
    firsts, lasts = skewed(rng, 5000, rows, [""]), skewed(rng, 80_000, rows, ENDINGS)
    known = [f"{first} {last}" for first, last in zip(firsts, lasts)]
    typed = [mistyped(rng, name) for name in rng.sample(known, rows // 10)]
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        folder = Path(scratch)
        (folder / "flow.yaml").write_text(FLOW)
        for table, names in ("known", known), ("typed", typed):
            lines = (f"{number},{name}\n" for number, name in enumerate(names))
            (folder / f"{table}.csv").write_text(f"{table},name\n" + "".join(lines))
        start = time.perf_counter()
        subprocess.run([arguments.weir.resolve(), "run", "flow.yaml", *for_weir], cwd=folder, check=True)
        seconds = time.perf_counter() - start
        with (folder / "out.csv").open() as out:
            results = list(csv.DictReader(out))
    letters = {name: letters_of(name) for name in set(known)}
    sample = [(best_similarity(row["name"], letters), row) for row in rng.sample(results, arguments.sample)]
    found = [float(row["Similarity"] or 0) == best for best, row in sample if best >= THRESHOLD]
    print(f"{len(typed):,} names against {rows:,} ({len(letters):,} distinct): {seconds:.2f} s")
    print(f"found {sum(found)} of the {len(found)} best matches that all pairs give in a sample of {len(sample)}")


if __name__ == "__main__":
    main()
