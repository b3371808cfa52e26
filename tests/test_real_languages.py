"""The multilingual verifier, as it ships, with no setting that asks for it."""

import pytest
from flowtrust import Assessor

pytestmark = pytest.mark.real

# A question, its source, an answer with a gap, and what makes it true and false.
TWINS = {
    "German": (
        "Wann ist das Bad geöffnet?",
        "Das Hallenbad öffnet am 3. Oktober wieder. Der Eintritt kostet 4,50 Euro.",
        "Das Hallenbad ist ab dem 3. Oktober wieder offen. Der Eintritt beträgt {} Euro.",
        ("4,50", "5,40"),
    ),
    "French": (
        "Puis-je venir avec mon chien ?",
        "Le parc est ouvert tous les jours. Les chiens y sont interdits, même en laisse.",
        "Le parc ouvre chaque jour. Les chiens {} dans le parc.",
        ("ne sont pas admis", "sont admis"),
    ),
    "Portuguese": (
        "Quando recebo o reembolso?",
        "O reembolso é feito em até dez dias úteis, sempre no cartão usado na compra.",
        "Você recebe o reembolso em até {} dias úteis.",
        ("dez", "três"),
    ),
    "Russian": (
        "Кто построил мост?",
        "Мост построила инженер Марта Линд в 1931 году. Он сделан из камня.",
        "Мост построила Марта Линд. Он сделан из {}.",
        ("камня", "дерева"),
    ),
    "Chinese": (
        "博物馆周一开门吗？",
        "博物馆每天九点开门，周一闭馆。门票十四元。",
        "博物馆每周一{}对外开放。门票是十四元。",
        ("都不", "照常"),
    ),
    "Japanese": (
        "この橋はいつ完成しましたか。",
        "この橋は1931年に完成した。長さは240メートルである。",
        "この橋が完成したのは{}年です。長さは240メートルです。",
        ("1931", "1958"),
    ),
}


@pytest.fixture(scope="module")
def check():
    assessor = Assessor.from_pretrained()
    return lambda *row: assessor.assess(*row, max_risk=0.2)


def marked(verdict):
    return [one for one in verdict.sentences if one.state in ("unsupported", "contradicted")]


@pytest.mark.parametrize("language", TWINS)
def test_a_slip_is_marked_and_its_true_twin_is_not(check, language):
    question, source, answer, words = TWINS[language]
    true, false = (check(question, source, answer.format(one)) for one in words)
    assert (marked(true), true.calibrated, false.decision) == ([], True, "abstain")
    [sentence] = marked(false)
    assert words[1] in sentence.text


def test_an_english_source_is_found_among_many_for_a_chinese_answer(check):
    passages = [f"Aisle {at} of the shop holds tins of beans and jars of jam." for at in range(40)]
    passages.append("The mill is closed to visitors on Mondays.")
    [sentence] = check("磨坊周一开门吗？", passages, "磨坊在星期一不对游客开放。").sentences
    assert (sentence.state, sentence.evidence[0].passage) == ("supported", 40)


def test_a_language_that_was_not_measured_is_read_but_never_accepted(check):
    text = "Mylly jauhaa kauraa joka päivä, ja se on avoinna kesällä."
    verdict = check(None, text, text)
    assert (verdict.sentences[0].state, verdict.decision) == ("supported", "abstain")
    assert verdict.caveats[0].endswith("seems to be in Finnish.")
