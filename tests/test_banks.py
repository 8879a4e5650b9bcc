import math

import pytest
import torch

from modeling_eppac import PromptCentralizingConfig
from modeling_eppac.banks import TemplateBank

FORMULAS = {
    "dot": lambda v, c: sum(a * b for a, b in zip(v, c, strict=True)),
    "cosine": lambda v, c: FORMULAS["dot"](v, c) / math.hypot(*v) / math.hypot(*c),
    "euclidean": lambda v, c: -math.dist(v, c),
    "manhattan": lambda v, c: -sum(abs(a - b) for a, b in zip(v, c, strict=True)),
}
ROUTES = [{"allowed": None, "own": []}, {"allowed": ["a", "c"], "own": ["c"]}, {"allowed": None, "own": ["a", "b"]}]


def make_bank(routes=None, **config):
    torch.manual_seed(0)
    config = PromptCentralizingConfig(encoder={"hidden_size": 4}, **config)
    bank = TemplateBank({"labels": ["a", "b", "c"], "routes": routes}, 6, config)
    bank.initialize()
    return bank


def logits_of(bank, answers, route=0):
    return bank(answers, torch.full((len(answers), 1), route))[:, 0].detach()


@pytest.mark.parametrize("measure", FORMULAS)
def test_similarity_follows_its_formula(measure):
    bank, answers = make_bank(similarity=measure), torch.randn(5, 6)
    scale = 1 if bank.log_scale is None else bank.log_scale.exp().item()
    expected = [[scale * FORMULAS[measure](v, c) for c in bank.templates.tolist()] for v in answers.tolist()]
    torch.testing.assert_close(logits_of(bank, answers), torch.tensor(expected))


def test_dense_is_a_network_with_one_hidden_layer():
    bank, answers = make_bank(similarity="dense"), torch.randn(5, 6)
    expected = torch.tanh(answers @ bank.hidden.weight.T + bank.hidden.bias) @ bank.templates.T
    torch.testing.assert_close(logits_of(bank, answers), expected)


def test_templates_start_uniform_below_a_tenth():
    templates = make_bank().templates
    assert 0 <= templates.min() < 0.03
    assert 0.07 < templates.max() <= 0.1


def test_a_route_shifts_its_own_templates_and_forbids_others():
    bank, answers = make_bank(ROUTES), torch.randn(5, 6)
    with torch.no_grad():
        bank.offsets.normal_()
    (a, b, c), (first, second, third) = bank.templates, bank.offsets
    torch.testing.assert_close(logits_of(bank, answers, 0), answers @ bank.templates.T)
    torch.testing.assert_close(logits_of(bank, answers, 2), answers @ torch.stack([a + second, b + third, c]).T)
    closed = logits_of(bank, answers, 1)
    torch.testing.assert_close(closed[:, [0, 2]], answers @ torch.stack([a, c + first]).T)
    assert closed[:, 1].isneginf().all()


def test_equation_five_standardises_over_the_allowed_labels_of_one_answer():
    bank, answers = make_bank(ROUTES, standardize_scores=True), 100 * torch.randn(5, 6)
    raw, scale = answers @ bank.templates.T, bank.log_scale.exp()
    expected = scale * (raw - raw.mean(1, keepdim=True)) / raw.std(1, correction=0, keepdim=True)
    torch.testing.assert_close(logits_of(bank, answers), expected, atol=1e-3, rtol=0)
    torch.testing.assert_close(logits_of(bank, answers, 1)[:, [0, 2]].abs(), scale.expand(5, 2), atol=1e-2, rtol=0)
