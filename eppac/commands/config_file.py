"""`--config FILE`: flags written as YAML. Flags on the command line win, wherever they stand."""

import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

import yaml

from modeling_eppac.errors import EppacError


class _Loader(yaml.SafeLoader):
    """Reads 1e-5 as a number, as people expect; YAML 1.1 demands 1.0e-5."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^\d+(\.\d*)?[eE][-+]?\d+$"), list("0123456789"))


class ConfigFile(Action):
    def __call__(self, parser: ArgumentParser, namespace: Namespace, path: Any, option: str | None = None) -> None:
        try:
            values = yaml.load(Path(path).read_bytes(), _Loader) or {}
        except (yaml.YAMLError, RecursionError) as error:
            raise EppacError(f"{path} is not valid YAML: {error}") from None
        if not isinstance(values, dict):
            raise EppacError(f"{path} must hold one setting a line, such as `learning_rate: 3e-5`.")
        actions = {flag: action for action in parser._actions for flag in action.option_strings}
        for key, value in values.items():
            action = actions.get("--" + str(key).replace("_", "-"))
            if action is None or action is self:
                raise EppacError(f"{path}: there is no setting {key!r}. `{parser.prog} --help` lists them.")
            if value is not None and getattr(namespace, action.dest, action.default) == action.default:
                try:
                    setattr(namespace, action.dest, _convert(action, value))
                except (TypeError, ValueError, ArgumentTypeError) as error:
                    raise EppacError(f"{path}: {key} cannot be {value!r} ({error}).") from None


def _convert(action: Action, value: Any) -> Any:
    if isinstance(value, dict):
        return value
    convert = action.type if callable(action.type) else str
    if isinstance(value, list) or action.nargs == "+" or isinstance(action.default, list):
        return [convert(str(item)) for item in (value if isinstance(value, list) else [value])]
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise ValueError("expected true or false")
        return action.const if value else not action.const
    # YAML reads a bare `no` as false, also where it is a word, as in `save_strategy: no`.
    return convert("no" if value is False else str(value))
