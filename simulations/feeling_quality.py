"""How well the significance and the valence of `observe` agree with labels that people gave.

    python -m simulations.feeling_quality --lufy LUFY/Dataset --emobank EmoBank/corpus/emobank.csv

LUFY (Sumida et al., 2024) is in spreadsheets, and reading it needs openpyxl. EmoBank is by Buechel and Hahn (2017).
"""

import argparse
import csv
import os
import tempfile
from bisect import bisect_left, bisect_right
from collections import defaultdict
from pathlib import Path
from statistics import correlation, fmean

from soulchain import Observation, Soul

MARKS_FOR_IMPORTANT = 2  # of three annotators


def observe_all(texts: list[str]) -> list[Observation]:
    with tempfile.TemporaryDirectory() as root:
        (folder := Path(root, "soul")).mkdir()
        with Soul.init(folder, home=Path(root, "home")) as soul:
            return [soul.observe(text) for text in texts]


def read_lufy(dataset: Path) -> list[list[tuple[str, bool]]]:
    """For each chatbot, its users' messages in order and whether each is important."""
    from openpyxl import load_workbook

    chatbots = defaultdict(list)
    for session in sorted(dataset.glob("**/Session*/")):
        sheets = [list(load_workbook(path).active.values)[1:] for path in sorted(session.glob("*.xlsx"))]
        for rows in zip(*sheets, strict=False):
            if all(len(row) > 2 and row[0] is not None for row in rows) and (text := str(rows[0][2] or "").strip()):
                marks = sum(str(row[0]).strip() in ("1", "1.0") for row in rows)
                chatbots[session.relative_to(dataset).parts[0]].append((text, marks >= MARKS_FOR_IMPORTANT))
    return list(chatbots.values())


def area_under_curve(scores: list[float], labels: list[bool]) -> float:
    """The chance that an important message scores above another one."""
    low = sorted(score for score, label in zip(scores, labels, strict=True) if not label)
    high = (score for score, label in zip(scores, labels, strict=True) if label)
    return fmean(bisect_left(low, score) + bisect_right(low, score) for score in high) / (2 * len(low))


def report_importance(chatbots: list[list[tuple[str, bool]]]) -> None:
    texts, labels = map(list, zip(*(row for rows in chatbots for row in rows), strict=True))
    seen = [each for rows in chatbots for each in observe_all([text for text, _ in rows])]
    by_length = area_under_curve([len(text) for text in texts], labels)
    by_significance = area_under_curve([each.significance for each in seen], labels)
    print(f"{len(texts)} messages: length {by_length:.3f}, significance {by_significance:.3f}")
    important = [each for each, label in zip(seen, labels, strict=True) if label]
    all_kept, important_kept = (fmean(bool(each.path) for each in group) for group in (seen, important))
    print(f"kept: {all_kept:.0%} of all, {important_kept:.0%} of the important")


def report_valence(rows: list[dict[str, str]]) -> None:
    felt = [each.valence for each in observe_all([row["text"] for row in rows])]
    print(f"{len(rows)} sentences: valence {correlation(felt, [float(row['V']) for row in rows]):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--lufy", type=Path, required=True)
    parser.add_argument("--emobank", type=Path, required=True)
    given = parser.parse_args()
    os.environ["SOULCHAIN_KEYSTORE"] = "file"
    try:
        with given.emobank.open(encoding="utf-8", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row.get("split") == "test"]
        chatbots = read_lufy(given.lufy)
    except (OSError, ImportError) as error:
        parser.error(f"{error}. Check both paths, and that openpyxl is installed.")
    if not (rows and chatbots):
        parser.error("No labels were found. Give LUFY's Dataset directory, and EmoBank's emobank.csv.")
    report_importance(chatbots)
    report_valence(rows)


if __name__ == "__main__":
    main()
