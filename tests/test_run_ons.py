import tiny

import eppac
from eppac_training.run_ons import join, with_run_ons
from modeling_eppac.records import parse_record

HEADLINE = tiny.record("[O Nimra] is based in [L Oslo]", (0, 1, "based_in"))


def test_joining_sentences_keeps_their_relations(shared_bundle):
    document = join([parse_record(each) for each in tiny.RECORDS[:3]])
    assert tiny.gold_triples(document.to_dict()) == {(0, 1, "works_for"), (2, 3, "works_for"), (5, 4, "works_for")}
    assert eppac.evaluate(shared_bundle, [document.to_dict()])["f1"] == 1


def test_only_fully_labelled_records_without_an_end_are_joined():
    named = HEADLINE | {"pairs": [[0, 1]]}
    records = with_run_ons([parse_record(each) for each in [HEADLINE, tiny.RECORDS[0], named] * 50])
    joined = [record for record in records if len(record.entities) > 2]
    assert 10 < len(joined) < 40
    assert all(record.text.startswith(HEADLINE["text"] + " ") and record.pairs is None for record in joined)
    assert sum(len(record.relations) for record in records) == 150


def test_a_headline_is_not_related_to_the_sentence_after_it(encoder, tmp_path):
    sentence = tiny.record("[O Tolvex] is based in [L Veldt].", (0, 1, "based_in"))
    tiny.memorise(encoder, tmp_path, records=[HEADLINE, sentence] * 10, reader="never", max_steps=80)
    document = join([parse_record(HEADLINE), parse_record(sentence)]).to_dict()
    assert tiny.triples(tiny.load(tmp_path)(document)) == {(0, 1, "based_in"), (2, 3, "based_in")}
