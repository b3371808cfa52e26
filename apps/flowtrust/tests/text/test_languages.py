import pytest
from flowtrust.text import languages
from flowtrust.text.languages import language_for, language_of


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The team from Los Angeles met Ludwig van der Berg in 東京 last year.", "English"),
        ("| web | 8000 |", "English"),
        ("La biblioteca fue fundada por Elena Robles y abre todos los días.", "Spanish"),
        ("Die Brücke wurde 1931 von Marta Lind gebaut und ist aus Stein.", "German"),
        ("Die Mühle ist aus Stein und Holz.", "German"),
        ("Mylly jauhaa kauraa joka päivä, ja se on avoinna kesällä.", "Finnish"),
        ("A malom minden nap zabot őröl, és nyáron is nyitva van.", "Hungarian"),
        ("Mlýn mele oves každý den a v létě je to otevřené muzeum.", "Czech"),
        ("Kinu hiki husaga mahindi kila siku na hufunguliwa saa mbili asubuhi.", "Swahili"),
        ('{"nimi": "Mylly", "kuvaus": "vanha mylly, joka jauhaa kauraa kesällä"}', "Finnish"),
        ("Le moulin a été construit en 1931 et il est ouvert tous les jours.", "French"),
        ("ibuprofen 400 mg per dose, maximum 3 doses", "English"),
        ("kubectl rollout restart deployment nginx", "English"),
        ('{"sku": "mug-1", "colour": "blue", "tags": ["ceramic", "espresso", "latte"]}', "English"),
        ("from stats import kurtosis, erlang, cauchy, weibull, gumbel, pareto, levy", "English"),
        ("Try the café, with its crème brûlée.", "English"),
        ("", "English"),
        ("افتتح المتحف في عام 1987.", "Arabic"),
        ("ხიდი აშენდა", "another script"),
    ],
)
def test_languages(text, language):
    assert language_of(text) == language


def test_clear_english_needs_no_model(monkeypatch):
    monkeypatch.delattr(languages, "_detector")
    assert language_of("The mill grinds oats every day, and visitors are welcome.") == "English"


MILL = ["The mill opens at nine, and a ticket costs 4 euros."]
RESULTS = (
    "1959 speedway league\n| team | rider | points |\n| stal rzeszów | józef batko | 27 |\n"
    "| skra warszawa | paweł zieliński | 12 |\n| włókniarz częstochowa | stefan kwoczała | 9 |"
)


@pytest.mark.parametrize(
    ("question", "passages", "answer", "language"),
    [
        ("When does it open?", MILL, "At nine.", "English"),
        ("Who won?", [RESULTS], "stal rzeszów", "English"),
        ("Who won?", [" ".join(RESULTS.split())], "", "English"),
        ("Which tags?", ['{"sku": "mug-1", "tags": ["espresso", "latte"]}'], "latte", "English"),
        ("How do I sum it?", ["def total(rows): return sum(rows)"], "`total(rows)`", "English"),
        ("How fine is the flour?", MILL, "5 μm", "English"),
        ("What is the Japanese name of the city?", MILL, "東京", "English"),
        ("Which film?", MILL, "Les Misérables, at 9 EST", "English"),
        ("", MILL, "Meskel Table is a cosy Ethiopian café with vegan food in town.", "English"),
        ("", [], "", "English"),
        ("Bei?", MILL, "Euro nne kwa mtu.", "Swahili"),
        ("Ist sie offen?", MILL, "Ja.", "German"),
        ("¿Abre hoy?", MILL, "No.", "Spanish"),
        ("Est-elle ouverte ?", MILL, "Oui.", "French"),
        ("Quanto custa?", MILL, "4 euros.", "Portuguese"),
        ("Como está a laje?", MILL, "Foi concretada em 13 de agosto.", "Portuguese"),
        ("Сколько стоит билет?", MILL, "4", "Russian"),
        ("Скільки коштує квиток і де його придбати?", MILL, "Він коштує 4 євро.", "Ukrainian"),
        ("متى تفتح الطاحونة؟", MILL, "9:00", "Arabic"),
        ("آسیاب چه ساعتی باز می‌شود؟", MILL, "هر روز ساعت نه باز می‌شود.", "Persian"),
        ("几点开门？", MILL, "Stone Mill 九点开门。", "Chinese"),
        ("開館時間は？", MILL, "午前九時。", "Japanese"),
        ("チケットは？", MILL, "", "Japanese"),
        ("When does it open?", ["Die Mühle öffnet um neun und ist aus Stein."], "Nine.", "German"),
        ("Milloin mylly avataan?", MILL, "Mylly avataan yhdeksältä joka päivä.", "Finnish"),
        ("Mikor nyit a malom?", MILL, "Kilenckor nyit, és vasárnap is nyitva van.", "Hungarian"),
        ("Kolik to stojí?", MILL, "Stojí to čtyři eura a mělo by to být levnější.", "Czech"),
        ("Kinu hufunguliwa lini?", MILL, "Hufunguliwa saa tatu asubuhi kila siku.", "Swahili"),
    ],
)
def test_one_language_for_a_whole_answer(question, passages, answer, language):
    assert language_for(question, passages, answer) == language


def test_a_long_english_question_hides_no_foreign_answer():
    answer = "Le moulin ouvre tous les jours à neuf heures et ferme le soir."
    assert language_for("What is it that they do at the mill? " * 9, MILL, answer) == "French"


def test_a_table_in_lower_case_is_english():
    assert language_of(RESULTS) == "English"
