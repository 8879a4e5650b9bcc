import os

# Set before any library reads them, and inherited by subprocesses. Tiny models run fastest on one thread.
os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false", HF_HUB_OFFLINE="1")

import pytest
import tiny


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """A folder for each model type, with random weights and a tokenizer built here."""
    return {
        kind: tiny.build_encoder(kind, tmp_path_factory.mktemp(kind)) for kind in ("roberta", "bert", "xlm-roberta")
    }


@pytest.fixture(scope="session")
def encoder(encoders):
    return encoders["roberta"]


@pytest.fixture(scope="session")
def tagger(encoders, tmp_path_factory):
    return tiny.build_tagger(encoders["bert"], tmp_path_factory.mktemp("tagger"))


@pytest.fixture(scope="session")
def shared_bundle(encoder, tmp_path_factory):
    """The folder of a bundle that has memorised `tiny.RECORDS`."""
    return tiny.memorise(encoder, tmp_path_factory.mktemp("bundles") / "shared", "shared")


@pytest.fixture(scope="session")
def paper_bundle(encoder, tmp_path_factory):
    return tiny.memorise(encoder, tmp_path_factory.mktemp("bundles") / "paper", "paper")


@pytest.fixture(params=["shared", "paper"])
def recipe(request):
    return request.param


@pytest.fixture
def bundle(recipe, request):
    return request.getfixturevalue(f"{recipe}_bundle")


@pytest.fixture
def classify(bundle):
    return tiny.load(bundle)
