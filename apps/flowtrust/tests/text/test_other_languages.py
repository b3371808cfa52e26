import pytest
from flowtrust.text.statements import Splitter, is_cut_off, statements
from flowtrust.text.words import count_words, plain_words

SENTENCES = [
    ["Sie kostet 5,4 Mio. Euro gem. § 7.", "Das Land zahlt 3 Mio.", "Das ist viel."],
    ["Erstattet wird die 2. Klasse.", "Die 3. Säule fehlt.", "Er feiert seinen 80. Namenstag."],
    ["Er sagte: „Es regnet.“", "Sie rief: »Komm!«", "Es ging.", "»Gut«, sagte er."],
    ["Sie enthält Vitamin D.", "Das hilft."],
    ["Vive en EE. UU. con el Ing. Soto.", "¿Cuesta aprox. 3,50 €?", "¡Sí!"],
    ["Il a dit : « Il pleut. »", "Quel temps !", "M. Roux paie 3,40 €."],
    ["A Eng. Beatriz mora na Av. Central.", "Custa R$ 1.250,50."],
    ["В 1926 г. Орлова жила в г. Томске на ул. Мира, д. 8.", "Это было в 1930 г.", "Дом снесли."],
    ["По п. 2.1 это 5 тыс. руб. [1] в год, т. е. 400 руб.", "Длина — 38 см.", "Щуку отпускают."],
    ["Н. В. Орлова ждёт в зале A.", "Тема неизвестна."],
    ["قال د. سالم إن السعر ٣٫٥ دينار.\u200f", "هل هذا صحيح؟", "نعم. [١]"],
    ["It is a die 1.", "Roll it.", "A. K. Das met Ursula K. Le Guin.", "He has a BS in EE.", "So."],
]
UNSPACED = [
    ["票价3.5元。", "他说：“不行。”", "“好吧！”", "真的吗?", "是的."],
    ["「開いています。」と答えました。", "料金は１．５倍です．", "本当ですか？［1］", "はい｡"],
    ["他想了想……还是走了。[1]、[2]", "门开着。"],
]
ANSWERS = [(" ".join(x), x) for x in SENTENCES] + [("".join(x), x) for x in UNSPACED]


@pytest.mark.parametrize(("answer", "parts"), ANSWERS)
def test_sentences_are_whole_however_they_arrive(answer, parts):
    assert [found.text for found in statements(answer)] == parts
    splitter = Splitter()
    streamed = [found for character in answer for found in splitter.feed(character)]
    assert streamed + splitter.finish() == statements(answer)


@pytest.mark.parametrize(
    ("answer", "plains"),
    [
        ("1、打开电源\n2.按下按钮\n（3）等待\n四、关机", ["打开电源", "按下按钮", "等待", "关机"]),
        ("・タオルは別料金\n①受付へ行く", ["タオルは別料金", "受付へ行く"]),
        ("1、2号线停运\n一、二月休息\n3.5元", ["1、2号线停运", "一、二月休息", "3.5元"]),
        ("١. افتح الباب.\u200f\n٢. ادخل.", ["افتح الباب", "ادخل"]),
    ],
)
def test_lists(answer, plains):
    assert [found.plain for found in statements(answer)] == plains


@pytest.mark.parametrize(
    ("answer", "plain", "names"),
    [
        ("Sie ist rot (siehe Quelle 2).", "Sie ist rot", ["2"]),
        ("Es rojo [Fuentes 1 y 3].", "Es rojo", ["1", "3"]),
        ("Il est rouge (source : 2).", "Il est rouge", ["2"]),
        ("É vermelho (fonte 1).", "É vermelho", ["1"]),
        ("Она красная [Источник 2].", "Она красная", ["2"]),
        ("لونها أحمر [\u200f١، ٢].", "لونها أحمر", ["1", "2"]),
        ("لونها أحمر (المصدر ٣).", "لونها أحمر", ["3"]),
        ("它是红色的（来源：2）。", "它是红色的", ["2"]),
        ("赤です〔１〕、【出典2】。", "赤です", ["1", "2"]),
        ("Laut Quelle 2 ist sie rot.", "Laut Quelle 2 ist sie rot", ["2"]),
        ("根据文档2，它是红色的。", "根据文档2，它是红色的", ["2"]),
        ("資料1によると赤です。", "資料1によると赤です", ["1"]),
        ("Senden Sie das Dokument 14 Tage vorher.", "Senden Sie das Dokument 14 Tage vorher", []),
        ("请带资料2份（共3页）。", "请带资料2份（共3页）", []),
    ],
)
def test_marks(answer, plain, names):
    [found] = statements(answer)
    assert (found.plain, [mark.name for mark in found.marks]) == (plain, names)


@pytest.mark.parametrize("label", ["Источники:", "Fontes:", "المصادر:", "出典："])
def test_a_list_of_sources_claims_nothing(label):
    last = statements(f"1931.\n\n{label} [2]")[-1]
    assert (last.kind, [mark.name for mark in last.marks]) == ("no_claim", ["2"])


KINDS = {
    "no_claim": [
        "Ich hoffe, das hilft Ihnen weiter!",
        "Hola, ¿puedo ayudarte con algo más?",
        "Merci pour votre question !",
        "Espero ter ajudado 😊",
        "Обращайтесь, если будут вопросы.",
        "شكرًا لسؤالك، أتمنى أن يكون هذا مفيدًا.",
        "您好，感谢您的提问！",
        "ご参考になれば幸いです。",
    ],
    "refusal": [
        "Can't say, sorry.",
        "Tut mir leid, das weiß ich nicht.",
        "Lo siento, pero los documentos no mencionan el precio.",
        "Le texte ne précise pas le prix.",
        "Não encontrei informações sobre o preço.",
        "К сожалению, в документах нет информации о цене.",
        "عذرًا، لا يذكر النص السعر.",
        "抱歉，资料中没有提到价格。",
        "申し訳ありませんが、料金は資料に記載がありません。",
    ],
    "claim": [
        "Red, sorry.",
        "Gern, der Eintritt ist frei.",
        "El texto no menciona el precio pero es gratis.",
        "Le texte ne précise pas le prix, qui est de 4 €.",
        "Конечно, вход бесплатный.",
        "لا يذكر النص السعر لكنه مجاني.",
        "资料中没有提到价格但一般免费。",
        "無料ですが資料には記載がありません。",
        "## Hunde sind erlaubt",
        "## 孕妇可以服用",
        "孕妇可以服用，方法如下：",
        "Вход бесплатный:",
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in KINDS for text in KINDS[kind]])
def test_kinds(kind, text):
    assert [found.kind for found in statements(text)] == [kind]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("这座磨坊每天九点开门，", True), ("九時に開きます。料金は大人が", True), ("九点开门", False)],
)
def test_cut_off(answer, expected):
    assert is_cut_off(answer) == expected


@pytest.mark.parametrize(
    "forms", ["أطفال الأطفال للأطفال والأطفال بالأطفال", "متحف الْمَتْحَف", "ألعاب الألعاب للألعاب"]
)
def test_an_arabic_noun_is_the_same_word_with_its_article(forms):
    assert len(set(plain_words(forms))) == 1


def test_an_arabic_sentence_has_as_many_words_as_its_english_twin():
    assert count_words("افتتح المتحف عام 1987") == count_words("The museum opened in 1987")
