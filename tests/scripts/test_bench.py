import json
import runpy
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).parents[2] / "scripts" / "bench"


def test_no_second_page_is_found_by_its_question():
    folder = BENCH / "sample" / "hops"
    corpus = runpy.run_path(str(BENCH / "web.py"))["Corpus"](folder)
    cases = [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()]
    assert len(cases) == 20
    for case in cases:
        assert case["answers"][0] in corpus.pages[case["second_page"]]["text"]
        assert case["second_page"] not in [page["id"] for page, _ in corpus.search(case["question"])]


def test_the_scorer_runs_on_the_sample():
    command = [
        sys.executable,
        BENCH / "score.py",
        "articles",
        "--command",
        f'"{sys.executable}" -m assistant',
    ]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert report["assistant"]["f1"] > 0.9


def test_every_suite_has_cases_in_the_sample():
    for _, file, corpus in runpy.run_path(str(BENCH / "suites.py"))["SUITES"].values():
        assert (BENCH / "sample" / file.format(corpus=corpus)).read_text("utf-8").strip()


def test_retrieval_is_judged_on_the_sample():
    report = json.loads(
        subprocess.run([sys.executable, BENCH / "retrieval.py"], capture_output=True, check=True).stdout
    )
    assert (report["n"], report["recall"]) == (6, [1, 1])
