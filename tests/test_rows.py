import numpy as np
import pytest
import tiny
from transformers import AutoTokenizer

from modeling_eppac import PromptCentralizingConfig
from modeling_eppac.candidates import Mentions
from modeling_eppac.records import parse_record
from modeling_eppac.rows import RowBuilder
from modeling_eppac.sentences import sentence_starts
from modeling_eppac.windows import WindowedText

PROMPT = {"layout": "prompt", "prompt": "{subject} {masks} {object}", "mask_count": 2}


def builder_for(encoder, records, **config):
    mentions = Mentions([parse_record(each) for each in records])
    text = WindowedText(mentions, mentions.candidate_pairs(0), AutoTokenizer.from_pretrained(encoder), 0, 60)
    return RowBuilder(PromptCentralizingConfig(**config), text)


def first_row(encoder, marked, **config):
    """The first pair's row, and the tokens at each of its question's spans."""
    builder = builder_for(encoder, [tiny.record(marked, pairs=[[0, 1]])], **config)
    keys, spans = builder.pair_questions(np.array([0]))
    (row,) = builder.tokens(keys)
    assert builder.lengths(keys).tolist() == [len(row)]
    tokens = builder.text.tokenizer.convert_ids_to_tokens(row.tolist())
    return " ".join(tokens), *(" ".join(tokens[start:end]) for start, end in spans.reshape(2, 2))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"layout": "skim"}, ("[CLS] mira joined tolvex . [SEP]", "mira", "tolvex")),
        ({"layout": "read"}, ("[CLS] @ mira @ joined tolvex . [SEP]", "@ mira @", "tolvex")),
        (PROMPT, ("[CLS] @ mira @ joined # tolvex # . mira [MASK] [MASK] tolvex [SEP]", *["[MASK] [MASK]"] * 2)),
        (
            PROMPT | {"mark_mentions": False},
            ("[CLS] mira joined tolvex . mira [MASK] [MASK] tolvex [SEP]", *["[MASK] [MASK]"] * 2),
        ),
    ],
)
def test_rows_of_each_layout(encoders, config, expected):
    assert first_row(encoders["bert"], "[U Mira] joined [U Tolvex].", **config) == expected


def test_a_pair_learnt_from_both_ends_has_each_mention_marked_once(encoders):
    record = tiny.record("[U Mira] joined [U Tolvex].", pairs=[[0, 1]])
    builder = builder_for(encoders["bert"], [record], layout="read")
    keys, spans = builder.questions_from_both_ends(np.array([0]))
    rows = [" ".join(builder.text.tokenizer.convert_ids_to_tokens(row.tolist())) for row in builder.tokens(keys)]
    assert rows == ["[CLS] @ mira @ joined tolvex . [SEP]", "[CLS] mira joined @ tolvex @ . [SEP]"]
    assert spans.tolist() == [[1, 4, 5, 6, 0], [3, 6, 1, 2, 1]]


def test_offsets_survive_a_normalising_tokenizer(encoders):
    _, subject, object_ = first_row(encoders["bert"], "İİ e\u0301 [U MİRA] joined [U Tolve\u0301x].", layout="skim")
    assert (subject, object_) == ("mira", "tolvex")


@pytest.mark.parametrize("kind", ["roberta", "bert", "xlm-roberta"])
def test_special_tokens_in_a_text_stay_text(encoders, kind):
    row, masks, _ = first_row(encoders[kind], "[U Mira] typed <mask> [MASK] </s> [SEP] <pad> at [U Tolvex].", **PROMPT)
    tokenizer = AutoTokenizer.from_pretrained(encoders[kind])
    special = [token for token in row.split() if token in tokenizer.all_special_tokens and token != tokenizer.unk_token]
    assert special == [tokenizer.cls_token, *masks.split(), tokenizer.sep_token]


def test_a_wide_pair_is_read_from_both_ends(encoders):
    row, subject, object_ = first_row(
        encoders["bert"], f"{tiny.FILLER}a [U Mira] left {tiny.FILLER}joined [U Tolvex] in {tiny.FILLER}", layout="skim"
    )
    assert (subject, object_) == ("mira", "tolvex")
    assert "a mira left" in row
    assert "joined tolvex in" in row
    assert len(row.split()) <= 62


@pytest.mark.parametrize("layout", ["skim", "read"])
def test_a_repeated_text_is_encoded_once(encoder, layout):
    marked = ["[U Omar] of [U Oslo] joined Tolvex.", "[U Mira] met [U Omar].", "[U Omar] of Oslo joined [U Tolvex]."]
    builder = builder_for(encoder, [tiny.record(each, pairs=[[0, 1]]) for each in marked], layout=layout)
    keys = builder.pair_questions(np.arange(3))[0].tolist()
    assert keys[0] == keys[2] != keys[1]


@pytest.mark.parametrize(
    "marked",
    [
        "Mira joined Tolvex. |Omar left! |Did he go? |He did.",
        "Dr. J. Olsk of the U.S. Army met Gen. Veldt at Tolvex Inc. Europe on Jan. 5, e.g. In Oslo.",
        "She joined Tolvex Inc. |The pay was 3.5 times more, said Yahoo! Japan.",
        'He said "Go." |"No," she said.',
        "` ` It is so in the U.S. ' ' |Mira left for Veldt , N.Y. ; |Omar stayed .",
        "OSLO (AP) |Mira left Dayton, Ky. |Omar met her in Dayton, Ky., on Monday.",
        "Report of 3 May 2021 |The firm grew. |Results\n|In 2020, it shrank.",
        "Gary Barlow of Take That sang in The Hague and read On the Genealogy of Morals.",
        "A title\n\n|A line\nthat wraps.",
        "林芳在青岚公司工作。|她住在北京。",
    ],
)
def test_sentence_boundaries(marked):
    text = marked.replace("|", "")
    starts = sentence_starts(text)
    assert [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)] == marked.split("|")
