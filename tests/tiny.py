"""Tiny encoders, a few labelled sentences, and short ways to train and load."""

import json
import re

import eppac

TYPES = {"P": "person", "O": "organization", "L": "place"}
NAMES = ("Mira", "Tolvex", "Nimra", "Oslo")
FILLER = "and so on " * 200


def record(marked, *relations, **fields):
    """`record("[P Mira] joined [O Tolvex].", (0, 1, "works_for"))`. The letter U leaves an entity untyped."""
    text, entities = "", []
    for before, letter, mention in re.findall(r"(.*?)(?:\[([POLU]) (.*?)\]|\Z)", marked, re.DOTALL):
        text += before
        if mention:
            typed = {"type": TYPES[letter]} if letter in TYPES else {}
            entities.append({"start": len(text), "end": len(text) + len(mention), **typed})
            text += mention
    labelled = [{"subject": subject, "object": object_, "label": label} for subject, object_, label in relations]
    return {"text": text, "entities": entities, "relations": labelled, **fields}


RECORDS = [
    record("[P Mira] joined [O Tolvex].", (0, 1, "works_for")),
    record("[P Omar] joined [O Nimra].", (0, 1, "works_for")),
    record("[O Nimra] hired [P Mira].", (1, 0, "works_for")),
    record("[P Mira] sued [O Tolvex].",),
    record("[P Omar] sued [O Nimra].",),
    record("[P Omar] left [O Tolvex], then joined [O Tolvex].", (0, 2, "works_for")),
    record("[P Mira] founded and runs [O Tolvex].", (0, 1, "founded"), (0, 1, "works_for")),
    record("[P Omar] founded [O Nimra].", (0, 1, "founded")),
    record("[O Tolvex] bought [O Nimra].", (0, 1, "bought")),
    record("[O Nimra] was bought by [O Tolvex].", (1, 0, "bought")),
    record("[O Tolvex] sued [O Nimra].",),
    record("[P Jordan] flew to [L Jordan].",),
    record("[P Mira] lives in [L Veldt].", (0, 1, "lives_in")),
    record("[P Omar] of [L Oslo] joined [O Tolvex].", (0, 1, "lives_in"), (0, 2, "works_for")),
    record("[O Nimra] is based in [L Oslo].", (0, 1, "based_in")),
    record("[P Mira] met [P Omar].",),
]  # fmt: skip

_QUICK = {"bf16": False, "disable_tqdm": True, "save_strategy": "no", "eval_strategy": "no"}
_RECIPE_OPTIONS = {"shared": {"reader": "always"}, "paper": {"min_route_pairs": 6, "template_learning_rate": 1e-2}}


def train(encoder, output, recipe="shared", records=RECORDS, **options):
    """Train on `records`, which also serve as dev. By default only a few steps."""
    options = {**_QUICK, **_RECIPE_OPTIONS[recipe], "learning_rate": 3e-3, "max_steps": 2, **options}
    return eppac.train(records, records, output=output, encoder=str(encoder), recipe=recipe, **options)


def memorise(encoder, output, recipe="shared", records=RECORDS, **options):
    defaults = {"max_steps": 150, "per_device_train_batch_size": 16, "freeze_word_embeddings": False}
    train(encoder, output, recipe, records, **defaults | options)
    return output


def load(bundle, **options):
    from modeling_eppac import EppacPipeline

    return EppacPipeline.from_pretrained(bundle, **{"dtype": "float32", **options})


def untyped(labelled):
    return {**labelled, "entities": [{"start": each["start"], "end": each["end"]} for each in labelled["entities"]]}


def triples(results):
    return {(item["subject"]["index"], item["object"]["index"], item["label"]) for item in results}


def gold_triples(labelled):
    return {(relation["subject"], relation["object"], relation["label"]) for relation in labelled["relations"]}


def scores(results):
    return {(item["subject"]["index"], item["object"]["index"], item["label"]): item["score"] for item in results}


def write_records(path, records=RECORDS):
    path.write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
    return path


def build_encoder(kind, folder, dropout=0.0):
    import torch
    from transformers import AutoConfig, AutoModel

    tokenizer = _build_tokenizer(kind)
    config = AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=3,
        num_attention_heads=2,
        max_position_embeddings=160,
        initializer_range=0.1,
        hidden_dropout_prob=dropout,
        attention_probs_dropout_prob=dropout,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def build_tagger(bert, folder):
    """A real token classifier with no layers, whose embeddings are set to know `NAMES`."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(bert)
    model = AutoModelForTokenClassification.from_pretrained(bert, id2label={0: "O", 1: "B-NAME"}, num_hidden_layers=0)
    with torch.no_grad():
        words = model.get_input_embeddings().weight
        words[:, 0] = -50
        words[tokenizer.convert_tokens_to_ids([name.lower() for name in NAMES]), 0] = 50
        model.classifier.weight.zero_()[1, 0] = 1
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def _build_tokenizer(kind):
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import BertTokenizer, RobertaTokenizer, XLMRobertaTokenizer

    words = sorted(set(re.findall(r"\w+", " ".join(each["text"] for each in RECORDS) + " is a " + FILLER)))
    letters = [chr(code) for code in range(33, 127)]
    if kind == "bert":
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(str.lower, words), *letters]
        pieces += [f"##{letter}" for letter in letters]
        return BertTokenizer(vocab={piece: index for index, piece in enumerate(dict.fromkeys(pieces))})
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if kind == "xlm-roberta":
        pieces = [*specials, "▁", *(f"▁{word}" for word in words), *letters]
        return XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    merges = list(dict.fromkeys((f"Ġ{word[:end]}", word[end]) for word in words for end in range(len(word))))
    pieces = [*specials, *sorted(ByteLevel.alphabet()), *map("".join, merges)]
    return RobertaTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}, merges=merges)
