"""The bundle: a router in a config, and checkpoints in subfolders that are loaded when first used."""

import json
from collections import OrderedDict
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import HfApi
from safetensors.torch import save
from torch import nn
from transformers import AutoTokenizer, PreTrainedModel, initialization
from transformers.utils import hub

from .card_name import rename_card
from .configuration import TASK, EppacConfig, PromptCentralizingConfig
from .errors import EppacError, first_line
from .modeling import RobertaForPromptCentralizing
from .precision import default_dtype, round_matrices
from .publishing import Files, commit_files, open_repo, write_folder
from .schema import Schema

_CHECKPOINT_FILES = ("config.json", "model.safetensors")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
CARD_FILE = "README.md"
_HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only", "proxies", "force_download")
# All three classes are named through one module, which imports the others, so that remote code is loaded once.
_REMOTE_CODE = {
    "auto_map": {"AutoConfig": "pipeline.EppacConfig", "AutoModel": "pipeline.EppacModel"},
    "custom_pipelines": {TASK: {"impl": "pipeline.EppacPipeline", "pt": ["AutoModel"], "type": "text"}},
}


class EppacModel(PreTrainedModel):
    """A trained bundle. `EppacPipeline` runs it; `checkpoint(name)` gives one of its members."""

    config_class = EppacConfig
    _supports_sdpa = True

    def __init__(self, config: EppacConfig, source: str | Path = "") -> None:
        """`source` is the folder or repo that holds the checkpoints."""
        super().__init__(config)
        # transformers finds a model's device through its parameters, and the checkpoints come and go.
        self.anchor = nn.Parameter(torch.empty(1), requires_grad=False)
        self.source = str(source)
        self.requested_dtype: torch.dtype | None = None
        self._subfolder = ""
        self._hub_options: dict[str, Any] = {}
        self._loaded: OrderedDict[str, RobertaForPromptCentralizing] = OrderedDict()
        self._loaded_as: tuple[torch.device, torch.dtype] | None = None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        initialization.zeros_(self.anchor)

    def __getstate__(self) -> dict[str, Any]:
        # Weights that are laid out for a kernel cannot be pickled. A copy loads its own checkpoints.
        return {**super().__getstate__(), "_loaded": OrderedDict()}

    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Load the config. Checkpoints follow later, from the same revision, and with `dtype` if one is given."""
        is_local = Path(name).is_dir()
        hub_options = {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs}
        subfolder = kwargs.get("subfolder") or ""
        config_file = _find_config(name, subfolder=subfolder, **hub_options)
        if not is_local:
            # The cache keeps a repo's files in a folder that is named after their commit.
            kwargs["revision"] = hub_options["revision"] = config_file.parents[len(Path(subfolder).parts)].name
        dtype = kwargs.pop("dtype", None) or "auto"
        model = super().from_pretrained(name, *args, **{**kwargs, "use_safetensors": True, "dtype": torch.float32})
        model.source = str(Path(name).resolve() if is_local else name)
        model._subfolder = subfolder
        model._hub_options = hub_options
        if dtype != "auto":
            model.requested_dtype = getattr(torch, dtype) if isinstance(dtype, str) else dtype
        if is_local:
            for file in model._required_files():
                if not Path(model.source, model._subfolder, file).is_file():
                    raise EppacError(f"{name}: {file} is missing. Copy or download the whole bundle again.")
        return model

    @cached_property
    def schema(self) -> Schema:
        return Schema.from_dict(self.config.label_schema)

    @property
    def commit(self) -> str | None:
        """For a bundle from the Hub, the commit that all its files come from."""
        return self._hub_options.get("revision")

    @property
    def checkpoint_names(self) -> list[str]:
        names = [*(self.config.typers or ()), *self.schema.checkpoints, self.config.reader]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def compute_dtype(self) -> torch.dtype:
        """The format of the encoders' matrix products: the one asked for, else bf16 where it is native, else fp32."""
        return self.requested_dtype or default_dtype(self.device)

    def load_tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(
            self.source, config=self.config, subfolder=self._subfolder, **self._hub_options
        )

    def load_checkpoint(self, name: str) -> RobertaForPromptCentralizing:
        """A fresh copy of one member, as it was saved."""
        options = {"subfolder": Path(self._subfolder, name).as_posix(), **self._hub_options}
        # Left to fetch the config itself, transformers can forget the token.
        config = PromptCentralizingConfig(**PromptCentralizingConfig.get_config_dict(self.source, **options)[0])
        return RobertaForPromptCentralizing.from_pretrained(self.source, config=config, **options)

    def is_loaded(self, name: str) -> bool:
        return name in self._loaded

    def checkpoint(self, name: str) -> RobertaForPromptCentralizing:
        """One member, fit only for prediction. The least recently used one leaves memory when there are too many."""
        if self._loaded_as != (self.device, self.compute_dtype):
            self._loaded.clear()
            self._loaded_as = (self.device, self.compute_dtype)
        if name not in self._loaded:
            while self._loaded and len(self._loaded) >= self.config.max_loaded_checkpoints:
                self._loaded.popitem(last=False)
            member = self.load_checkpoint(name)
            round_matrices(member.encoder, self.compute_dtype, self.device)
            self._loaded[name] = member.to(self.device)
        self._loaded.move_to_end(name)
        return self._loaded[name]

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """Write a complete Hub repo. Checkpoints are copied from where they were loaded, so they keep every bit."""
        folder = Path(save_directory)
        in_place = folder.resolve() == Path(self.source, self._subfolder).resolve()
        write_folder(self._files(str(save_directory)), folder, in_place=in_place)

    def push_to_hub(  # type: ignore[override]
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: str | bool | None = None,
        revision: str | None = None,
        commit_message: str | None = None,
        create_pr: bool = False,
    ) -> str:
        """Upload the bundle, and nothing else of its folder, in one commit. A new repo is private by default."""
        api = HfApi(token=token)
        repo_id = open_repo(api, repo_id, private)
        message = commit_message or "Upload an EPPAC bundle"
        return commit_files(api, self._files(repo_id), repo_id, revision, message, create_pr)

    def _files(self, name: str) -> Files:
        """All files of the bundle, downloaded if need be, for a copy that will be loaded as `name`."""
        config = {**self.config.to_diff_dict(), **_REMOTE_CODE, "architectures": ["EppacModel"], "dtype": "float32"}
        files: Files = {
            **{path.name: path for path in Path(__file__).parent.glob("[!_]*.py")},
            "config.json": json.dumps(config, indent=2, sort_keys=True).encode() + b"\n",
            "model.safetensors": save({"anchor": torch.zeros(1)}, metadata={"format": "pt"}),
        }
        for file in (*self._required_files(), CARD_FILE):
            options = {**self._hub_options, "_raise_exceptions_for_missing_entries": file != CARD_FILE}
            if path := hub.cached_file(self.source, file, subfolder=self._subfolder, **options):
                files[file] = (
                    rename_card(Path(path).read_text("utf-8"), name).encode() if file == CARD_FILE else Path(path)
                )
        return files

    def _required_files(self) -> list[str]:
        return [*(f"{name}/{file}" for name in self.checkpoint_names for file in _CHECKPOINT_FILES), *_TOKENIZER_FILES]


def _find_config(name: Any, **options: Any) -> Path:
    try:
        path = hub.cached_file(name, "config.json", **options)
    except (OSError, ValueError) as error:
        if not Path(name).is_dir():
            raise EppacError(
                f"{name} is neither a trained folder nor a repo that can be fetched from the Hub. "
                f"Check its name, your connection and your token. ({first_line(error)})"
            ) from error
        path = None
    if path is None:
        raise EppacError(f"{name} has no config.json. If its training was cut short, add --resume-from-checkpoint.")
    try:
        model_type = json.loads(Path(path).read_bytes())["model_type"]
    except ValueError, KeyError, TypeError:
        raise EppacError(f"{name}: config.json is damaged. Copy or download it again.") from None
    if model_type != EppacConfig.model_type:
        raise EppacError(f"{name} is not an EPPAC bundle. Give a folder that `eppac train` wrote, or its Hub repo.")
    return Path(path)
