import json
import shutil

import pytest
import tiny
from safetensors.torch import load_file, save_file

from modeling_eppac import EppacError, EppacPipeline


@pytest.fixture
def copy(shared_bundle, tmp_path):
    return shutil.copytree(shared_bundle, tmp_path / "copy")


def test_saving_and_reloading_gives_the_same_answers(bundle, classify, tmp_path):
    # Rounded weights in memory must not reach the copy.
    rounded = EppacPipeline.from_pretrained(bundle, dtype="bfloat16")
    rounded(tiny.RECORDS)
    rounded.save_pretrained(tmp_path)
    inputs = [tiny.untyped(each) for each in tiny.RECORDS]
    assert tiny.load(tmp_path)(inputs, top_k=None, effort="full") == classify(inputs, top_k=None, effort="full")


def test_a_bundle_holds_no_pickles_and_no_training_text(bundle):
    files = [path for path in bundle.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".py", ".md"}
    assert not [path for path in files if b"was bought by" in path.read_bytes()]


def test_saving_in_place_keeps_the_checkpoints_and_stores_changes(copy):
    classify = tiny.load(copy)
    classify.model.config.reread_below = 0.25
    classify.save_pretrained(copy)
    assert tiny.load(copy).model.config.reread_below == 0.25
    assert tiny.triples(tiny.load(copy)(tiny.RECORDS[0], effort="full")) == {(0, 1, "works_for")}


def test_a_missing_bank_is_an_error(copy):
    path = copy / "skimmer" / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(path).items() if name != "banks.relations.templates"}
    save_file(weights, path)
    with pytest.raises(EppacError, match=r"lack banks\.relations\.templates"):
        tiny.load(copy)(tiny.RECORDS[0])


def test_a_file_that_was_cut_off_is_an_error(copy):
    path = copy / "skimmer" / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(EppacError, match="damaged"):
        tiny.load(copy)(tiny.RECORDS[0])


@pytest.mark.parametrize("missing", ["reader/model.safetensors", "tokenizer.json", "config.json"])
def test_a_missing_file_is_an_error_at_once(copy, missing):
    (copy / missing).unlink()
    with pytest.raises(EppacError, match=missing):
        tiny.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    config = json.loads((copy / "config.json").read_text())
    assert config["format_version"] == 1
    (copy / "config.json").write_text(json.dumps({**config, "format_version": 2, "typers": {"new": "shape"}}))
    with pytest.raises(EppacError, match=r"format version 2.*Upgrade"):
        tiny.load(copy)


def test_another_kind_of_model_is_refused(encoder):
    with pytest.raises(EppacError, match="not an EPPAC bundle"):
        tiny.load(encoder)
