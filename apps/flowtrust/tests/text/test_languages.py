import pytest
from flowtrust.text import languages
from flowtrust.text.languages import language_of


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
        ("افتتح المتحف في عام 1987.", "the Arabic script"),
        ("ხიდი აშენდა", "another script"),
    ],
)
def test_languages(text, language):
    assert language_of(text) == language


def test_clear_english_needs_no_model(monkeypatch):
    monkeypatch.delattr(languages, "_detector")
    assert language_of("The mill grinds oats every day, and visitors are welcome.") == "English"
