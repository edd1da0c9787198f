"""How much of a question's evidence recall finds, beside plain BM25.

    python -m simulations.recall_quality FILE...

Each file is one conversation of LoCoMo (Maharana et al., 2024). It becomes a soul of daily notes, with a line for each
turn. A question scores the share of its evidence that is in the first BUDGET_CHARS characters of its hits.
"""

import argparse
import json
import os
import re
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from statistics import fmean

from soulchain import Soul

BUDGET_CHARS = 2000
HITS = 30
CATEGORY_WITH_NO_ANSWER = 5


@dataclass(frozen=True)
class Conversation:
    days: dict[date, list[str]]
    questions: list[tuple[str, list[str]]]
    """Each with the texts of its evidence."""

    @classmethod
    def read(cls, path: Path) -> "Conversation":
        data = json.loads(path.read_bytes())
        days, texts = defaultdict(list), {}
        for session in filter(re.compile(r"session_\d+").fullmatch, data):
            day = datetime.strptime(data[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").date()
            for turn in data[session]:
                texts[turn["dia_id"]] = text = " ".join(turn["text"].split())
                days[day].append(f"- {turn['speaker']}: {text}")
        questions = [
            (each["question"], evidence)
            for each in data["qa"]
            if each["category"] != CATEGORY_WITH_NO_ANSWER
            and (evidence := [texts[turn] for turn in each["evidence"] if turn in texts])
        ]
        return cls(days, questions)

    def scores(self, search: Callable[[str], Iterable[str]]) -> list[float]:
        answers = (("\n".join(search(question))[:BUDGET_CHARS], evidence) for question, evidence in self.questions)
        return [fmean(text in answer for text in evidence) for answer, evidence in answers]


def with_bm25(conversation: Conversation) -> list[float]:
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE turns USING fts5(line, tokenize=porter)")
        index.executemany(
            "INSERT INTO turns VALUES (?)", ([line] for day in conversation.days.values() for line in day)
        )

        def search(question: str) -> list[str]:
            query = " OR ".join(map(json.dumps, re.findall(r"\w+", question)))
            return [line for (line,) in index.execute("SELECT line FROM turns(?) ORDER BY rank LIMIT ?", (query, HITS))]

        return conversation.scores(search)


def with_recall(conversation: Conversation) -> list[float]:
    with tempfile.TemporaryDirectory() as root:
        (notes := Path(root, "soul", "memory")).mkdir(parents=True)
        for day, lines in conversation.days.items():
            (notes / f"{day}.md").write_text("\n".join([f"# {day}", "", *lines, ""]), "utf-8")
        with Soul.init(notes.parent, home=Path(root, "home")) as soul:
            return conversation.scores(lambda question: (hit.text for hit in soul.recall(question, HITS)))


def report(name: str, bm25: list[float], recall: list[float]) -> None:
    print(f"{name}: {len(recall)} questions, plain BM25 {fmean(bm25):.1%}, recall {fmean(recall):.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path)
    os.environ["SOULCHAIN_KEYSTORE"] = "file"
    all_bm25, all_recall = [], []
    for path in parser.parse_args().files:
        try:
            conversation = Conversation.read(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"{path} is not one conversation of LoCoMo ({error!r}).")
        if not conversation.questions:
            parser.error(f"{path} has no question with evidence.")
        report(path.name, bm25 := with_bm25(conversation), recall := with_recall(conversation))
        all_bm25 += bm25
        all_recall += recall
    report("all", all_bm25, all_recall)


if __name__ == "__main__":
    main()
