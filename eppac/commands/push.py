"""`eppac push`."""

from argparse import ArgumentParser, Namespace

from eppac.commands.model_options import quieten_libraries
lazy from modeling_eppac import EppacModel


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a trained folder or a Hub repo")
    parser.add_argument("repo_id", metavar="REPO", help="such as your-name/your-model")
    visibility = parser.add_mutually_exclusive_group().add_argument
    visibility("--public", dest="private", action="store_false", default=None, help="a new repo is otherwise private")
    visibility("--private", action="store_true", default=None, help="refuse a repo that exists and is public")
    parser.add_argument("--token", help="(default: HF_TOKEN, or the one from `hf auth login`)")
    parser.add_argument("--revision", help="the branch to commit to, which is created if need be (default: main)")
    parser.add_argument("--commit-message")
    parser.add_argument("--create-pr", action="store_true", help="open a pull request")


def run(arguments: Namespace) -> None:
    quieten_libraries()
    options = vars(arguments)
    print(EppacModel.from_pretrained(options.pop("model"), token=arguments.token).push_to_hub(**options))
