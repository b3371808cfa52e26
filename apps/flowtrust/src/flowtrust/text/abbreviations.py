"""The stops that end no sentence in German, Spanish, French, Portuguese, Russian and Arabic.

No pattern here may match English, so a form that English shares needs a word beside it that
English lacks. Those that are read backwards match the text before a stop.
"""

import regex

NEVER_LAST = regex.compile(
    r"(?r)(?<!\w)(?:gem|einschl|ausschl|abzgl|bzgl|insb|Hrn|Dña|Sres|Sras|Avda|Profa|Exm[oa]|Mmes"
    r"|(?:[Ee]l|[Ll]a|del|[Oo]|^A|[dn]a|pel[ao]|(?:com|para|segundo) [ao]) (?:Eng|Ing|Lic|Arq|Av)"
    r"|(?:^Die|(?i:zum|ins|ans|(?:[dkms]?ein|ihr|jed)e[mnrs]?)) \d{1,2}"
    r"|(?i:ул|просп|пер|пл|наб|пос|проф|акад|доц|напр|св|т\. ?[екн]|т\. ?ч)"
    r"|(?<!\d ?|г\. ?)(?:г|[Сс]м)"  # "town" and "see", but after a number "year" and "cm"
    r"|(?:имени|музей|театр|парк|школ|институт|университет)\w{0,2} им"
    r"|^\p{Cyrillic}{1,5} \d{4} г|[وفل]?[دأ]|ص\. ?ب)"
)
# These end a sentence only before a word that is known to open one.
SELDOM_LAST = regex.compile(r"(?r)(?<!\w)(?:Mio|Mrd|Tsd|Std|Uds?|Vds?)")
# These end one only before a capital.
BEFORE_NUMBER = regex.compile(
    r"(?ri)(?<!\p{L})(?:aprox|págs|tfno|telef|dcha|izq|usw|évent|févr|juil|déc"
    r"|руб|коп|тыс|млн|млрд|гг?|пп?|ст|стр|рис|табл|гл|ч|д|кв|корп|тел|ок|мин|шт|вв?|др)"
)
OPENER = regex.compile(
    r"D(?:er|ie|as|ies|iese[rs]?|azu|afür|avon|amit|anach|abei)|E[rs]|Eine?|Sie|Wir|Ich|Im|Am|Bei"
    r"|Für|Mit|Wenn|Außerdem|El|La|Los|Las|Est[aeo]|Eso|En|Si|Para|Por|Además|Les?|Ils?|Elles?|Ce"
    r"|Cette|Vous|Os?|As?|El[ae]|Isso|Você|Он[аио]?|Это|Его|Её|Их|Вы|Мы|Но|Если|При|Для|Также"
)
# A word that shows a sentence not to be English.
FOREIGN = regex.compile(
    r"\p{Cyrillic}{3}|\b(?:ist|sind|wird|werden|und|nicht|für|enthält|está|tiene|contiene|contient"
    r"|une|dans|sont|não|uma|contém)\b"
)
# In German, a number with a stop is an ordinal before these.
COUNTED = regex.compile(
    r"Klasse|Stock|Etage|Obergeschoss|Jahrhunderts?|Quartals?|Halbjahr|Werktag|Auflage|Geburtstag"
    r"|Lebensjahr(?:es)?|Spieltag|Weltkriegs?"
)
