"""The real Hub client against a stand-in. It reads its endpoint when imported, so each client is a subprocess."""

import json
import os
import re
import subprocess
import sys

import hub_stand_in
import pytest
import tiny

INPUTS = [tiny.untyped(each) for each in tiny.RECORDS]
WITHOUT_OUR_PACKAGES = "import sys; sys.modules.update(dict.fromkeys(['modeling_eppac', 'eppac', 'eppac_training']))\n"


@pytest.fixture(scope="module")
def hub():
    with hub_stand_in.serve() as server:
        yield server


@pytest.fixture(scope="module")
def run_client(hub, tmp_path_factory):
    def run(script, home=None, **environment):
        """Run a script with a cache of its own, and give the JSON on its last line."""
        home = home or tmp_path_factory.mktemp("home")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        settings = {"HF_ENDPOINT": hub.url, "HF_HOME": str(home), "HF_HUB_DISABLE_XET": "1", **environment}
        script = f"import json\nINPUTS, TOKEN = {INPUTS!r}, {hub_stand_in.TOKEN!r}\n{script}"
        done = subprocess.run(
            [sys.executable, "-c", script], env=inherited | settings, cwd=home, capture_output=True, text=True, input=""
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture(scope="module")
def pushed(run_client, encoder, shared_bundle, paper_bundle):
    return run_client(f"""
import eppac
from eppac.cli import main
from modeling_eppac import EppacPipeline
codes = {{
    "public": main(["push", "{shared_bundle}", "owner/shared", "--public", "--token", TOKEN]),
    "would_leak": main(["push", "{paper_bundle}", "owner/shared", "--private", "--token", TOKEN]),
    "no_token": main(["push", "{paper_bundle}", "owner/other"]),
}}
EppacPipeline.from_pretrained("{paper_bundle}").push_to_hub("owner/paper", token=TOKEN)
eppac.train({tiny.RECORDS!r}, {tiny.RECORDS!r}, output="run", encoder="{encoder}", max_steps=1,
            push_to_hub=True, hub_model_id="owner/trained", hub_token=TOKEN, hub_revision="trial")
print(json.dumps(codes))
""")


def test_a_push_is_one_commit_of_the_bundle_alone(hub, pushed, paper_bundle):
    repo = hub.repos["owner/paper"]
    assert len(repo.commits) == 2
    local = {str(path.relative_to(paper_bundle)) for path in paper_bundle.rglob("*") if path.is_file()}
    assert set(repo.files()) == {name for name in local if not name.startswith("trainer/")} != local
    assert not [name for name, content in repo.files().items() if str(paper_bundle.parent).encode() in content]


def test_a_repo_is_private_unless_asked_and_nothing_private_goes_to_a_public_one(hub, pushed):
    assert pushed == {"public": 0, "would_leak": 2, "no_token": 2}
    assert hub.repos["owner/paper"].private
    assert not hub.repos["owner/shared"].private
    assert len(hub.repos["owner/shared"].commits) == 2


def test_training_pushes_the_finished_bundle_to_its_branch(hub, pushed):
    repo = hub.repos["owner/trained"]
    assert (len(repo.commits), repo.files("main")) == (2, {})
    assert b'model="owner/trained"' in repo.files("trial")["README.md"]


def test_remote_code_needs_none_of_our_packages(hub, run_client, pushed, shared_bundle, paper_bundle):
    usage = re.search(r"```python\n(.*?)```", hub.repos["owner/shared"].files()["README.md"].decode(), re.DOTALL)[1]
    answers = run_client(f"""{WITHOUT_OUR_PACKAGES}{usage}
from transformers import AutoModel
def load(name, **options):
    return pipeline("relation-classification", model=name, trust_remote_code=True, dtype="float32", **options)
load("{shared_bundle}").save_pretrained("again")
AutoModel.from_pretrained("owner/shared", trust_remote_code=True).save_pretrained("once_more")
loaded = [load("owner/shared"), load("again"), load("once_more"), load("owner/paper", token=TOKEN)]
print(json.dumps([classify(INPUTS, effort="full") for classify in loaded]))
""")
    shared, paper = (tiny.load(bundle)(INPUTS, effort="full") for bundle in (shared_bundle, paper_bundle))
    assert answers == [shared, shared, shared, paper]


def test_members_download_when_used_from_the_first_revision_and_work_offline(
    hub, run_client, pushed, shared_bundle, paper_bundle, tmp_path
):
    hub.downloads.clear()
    load = """
import sys, modeling_eppac
from transformers import pipeline
classify = pipeline("relation-classification", model="owner/paper", token=TOKEN, dtype="float32")
"""
    online = run_client(
        f"""{load}
from huggingface_hub import upload_file
upload_file(path_or_fileobj=b"spoilt", path_in_repo="subject_typer/config.json", repo_id="owner/paper", token=TOKEN)
shared = modeling_eppac.EppacPipeline.from_pretrained("owner/shared", dtype="float32")
answers = [classify(INPUTS[8]), shared(INPUTS, effort="fast")]
print(json.dumps([*answers, [name for name in sys.modules if name.startswith("transformers_modules")]]))
""",
        tmp_path,
    )
    expected = tiny.load(paper_bundle)(INPUTS[8])
    assert online == [expected, tiny.load(shared_bundle)(INPUTS, effort="fast"), []]
    members = {name.split("/")[0] for name in hub.downloads if "/" in name}
    assert members == {"subject_typer", "object_typer", "route_organization_to_organization", "skimmer"}
    assert not [name for name in hub.downloads if name.endswith(".py")]
    assert run_client(f"{load}print(json.dumps(classify(INPUTS[8])))", tmp_path, HF_HUB_OFFLINE="1") == expected
    hub.repos["owner/paper"].branches["main"] = list(hub.repos["owner/paper"].commits.keys())[1]
