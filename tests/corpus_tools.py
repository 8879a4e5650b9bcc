"""What the tests of the corpus job share."""

import json
import time

import tiny


def corpus(size):
    return [{**tiny.RECORDS[number % len(tiny.RECORDS)], "id": number} for number in range(size)]


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def wait_for_blocks(process, job_folder, count):
    deadline = time.monotonic() + 600
    while len(list(job_folder.glob("*.block"))) < count:
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise AssertionError(f"The job did not get to {count} blocks.")
        time.sleep(0.02)
