"""Prints the relations that a trained model finds in new.jsonl: python examples/show_relations.py runs/demo"""

import json
import sys
from pathlib import Path

from transformers import pipeline

import modeling_eppac  # noqa: F401  (registers the task)

records = [json.loads(line) for line in Path(__file__).with_name("new.jsonl").read_text("utf-8").splitlines()]
classify = pipeline("relation-classification", model=sys.argv[1])
for record, relations in zip(records, classify(records), strict=True):
    print(record["text"])
    for found in relations:
        print(f"    {found['subject']['text']} --{found['label']}--> {found['object']['text']}  ({found['score']:.2f})")
    if not relations:
        print("    no relation")
