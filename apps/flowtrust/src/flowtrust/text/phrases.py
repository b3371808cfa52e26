"""Courtesies and refusals in eight languages other than English.

Each pattern matches a whole clause, in lower case and without its last mark.
"""

import regex

_COURTESIES = {
    "German": (
        r"hallo|guten (?:tag|morgen|abend)|(?:sehr )?gerne?(?: geschehen)?|natürlich|gute frage"
        r"|(?:vielen dank|danke)(?: für (?:ihre|deine|die) (?:frage|nachricht|geduld))?"
        r"|(?:es |das )?tut mir leid|entschuldigung|viel (?:erfolg|glück|spaß)"
        r"|gute (?:reise|besserung)|ich hoffe, das hilft(?: ihnen| dir)?(?: weiter)?"
        r"|(?:melden sie sich|melde dich)(?: gerne?)?(?: bei (?:weiteren )?fragen)?"
        r"|kann ich (?:sonst )?noch etwas für (?:sie|dich) tun"
        r"|(?:haben sie|hast du) (?:noch )?(?:weitere )?fragen|mit freundlichen grüßen"
    ),
    "Spanish": (
        r"hola|buen(?:os días|as tardes)|por supuesto|de nada|buena pregunta|lo siento"
        r"|(?:muchas )?gracias(?: por (?:preguntar|[ts]u (?:pregunta|consulta|paciencia)))?"
        r"|con (?:mucho )?gusto(?: [tl]e ayudo)?|buen viaje|(?:buena|mucha) suerte|un saludo"
        r"|espero (?:que (?:esto )?[tl]e (?:sirva|ayude|sea útil)|haber[tl]e ayudado)"
        r"|(?:puedo ayudar[tl]e (?:con|en)|necesitas?) algo más"
        r"|avís[ae]me si (?:necesitas?|quieres? saber) algo más"
    ),
    "French": (
        r"bonjour|bonsoir|bien sûr|avec plaisir|je vous en prie|bonne (?:question|journée|chance)"
        r"|merci(?: beaucoup)?(?: (?:pour|de) (?:votre|ta) (?:question|patience))?"
        r"|(?:je suis )?désolée?|j'espère que (?:cela|ça) (?:vous |t')aide(?:ra)?|cordialement"
        r"|n'hésitez? pas(?: à me (?:re)?contacter)?(?: si (?:vous avez|tu as) d'autres questions)?"
        r"|puis-je (?:vous |t')aider (?:pour|avec) autre chose|avez-vous d'autres questions"
    ),
    "Portuguese": (
        r"olá|bom dia|boa (?:tarde|noite|pergunta|sorte|viagem)|com prazer|desculpe|lamento"
        r"|(?:muito )?obrigad[oa](?: pela (?:sua )?(?:pergunta|paciência))?"
        r"|sinto muito(?: por isso)?|espero (?:ter ajudado|que (?:isso |isto )?ajude)"
        r"|posso ajudar (?:em|com) (?:mais alguma coisa|algo mais)|(?:fico|estou) à disposição"
    ),
    "Russian": (
        r"здравствуйте|привет|добрый (?:день|вечер)|конечно|пожалуйста|хороший вопрос|удачи"
        r"|спасибо(?: за (?:ваш )?(?:вопрос|обращение))?|извините|к сожалению|хорошего дня"
        r"|рада? помочь|надеюсь, (?:что )?это (?:вам )?поможет|чем ещ[её] (?:я )?могу помочь"
        r"|обращайтесь(?:, если (?:будут|появятся|остались) вопросы)?"
    ),
    "Arabic": (
        r"(?:مرحبا|أهلا)(?: بك| وسهلا)?|السلام عليكم|بكل سرور|على الرحب والسعة|سؤال (?:جيد|رائع)"
        r"|شكرا(?: لك| جزيلا)?(?: على سؤالك| لسؤالك)?|عذرا|آسف|للأسف|يؤسفني سماع ذلك|بالتوفيق"
        r"|(?:أتمنى|آمل) أن يكون (?:هذا|ذلك) مفيدا|لا تتردد في (?:السؤال|طرح أي سؤال)"
        r"|هل يمكنني مساعدتك (?:في شيء|بشيء) آخر|رحلة سعيدة"
    ),
    "Chinese": (
        r"[你您]好|好的|不客气|好问题|(?:很|非常)?抱歉|对不起|(?:谢谢|感谢)(?:[你您](?:的提问)?)?"
        r"|希望(?:这|以上)?(?:些?信息|回答)?能?(?:对[你您]有所?帮助|帮到[你您])"
        r"|(?:如果?还?|还)有(?:其他|任何)?(?:问题|疑问)，?(?:请|欢迎)随时(?:告诉我|提问|问我)"
        r"|还有什么可以帮[你您]的吗|祝[你您](?:好运|(?:旅途|生活)愉快)"
    ),
    "Japanese": (
        r"こんにちは|かしこまりました|承知(?:いた)?しました|どういたしまして|すみません"
        r"|(?:ご質問|お問い合わせ)?(?:いただき)?、?ありがとうございます|[良い]い質問ですね"
        r"|申し訳(?:ありません|ございません)が?|(?:ご?参考にな|お役に立て)れば幸いです"
        r"|(?:(?:ほか|他)にも?)?ご(?:不明な?点|質問)が(?:あれば|ございましたら)、?(?:お気軽に)?"
        r"(?:お知らせ|お尋ね|お問い合わせ)ください|お大事に(?:なさってください)?|頑張ってください"
    ),
}

# What the sources are silent on. It holds no mark that could begin another clause, and no "but".
_BUT = (
    r"\b(?:aber|sondern|doch|pero|sino|aunque|porque|y|mais|car|et|mas|pois|e|но|а|зато"
    r"|و?لكن\w*|بل|لأن\w*)\b|但|不过|只|而|因为|ので|ため|ものの|けど|けれど|[すたん]が"
)
_TOPIC = rf"(?:(?!{_BUT})[\w '’-]){{0,80}}"
_REFUSALS = {
    "German": (
        r"(?:das weiß ich|ich weiß (?:es|das)) (?:leider )?nicht"
        r"|(?:das kann ich|ich kann (?:das|diese frage)) (?:leider )?nicht (?:sagen|beantworten)"
        r"|(?:die|der|das) (?:quellen?|dokumente?|unterlagen|text|kontext) enth(?:ält|alten)"
        rf" (?:dazu |leider )*keine (?:angaben?|informationen){_TOPIC}"
        r"|dazu (?:habe|finde) ich (?:leider )?keine (?:angaben|informationen)"
    ),
    "Spanish": (
        r"no puedo responder(?: a (?:eso|est?a pregunta))?"
        rf"|no (?:tengo|encuentro|he encontrado) (?:esa |suficiente )?información{_TOPIC}"
        r"|(?:el|los|las?) (?:texto|contexto|documentos?|fuentes?|pasajes?) no (?:lo )?"
        rf"(?:menciona|dice|indica|especifica)n?\b{_TOPIC}"
    ),
    "French": (
        r"je ne (?:le )?sais pas|je ne peux pas répondre(?: à cette question)?"
        rf"|je n'ai (?:pas (?:trouvé )?(?:d'|cette )|aucune )informations?{_TOPIC}"
        r"|l(?:es?|a) (?:texte|contexte|documents?|sources?|passages?) (?:ne (?:le )?|n')"
        rf"(?:(?:mentionne|précise|indique)(?:nt)?|dit|disent) (?:pas|rien)\b{_TOPIC}"
    ),
    "Portuguese": (
        r"(?:eu )?não sei(?: dizer)?|não (?:posso|consigo) responder(?: a (?:isso|essa pergunta))?"
        rf"|não (?:tenho|encontrei) (?:essa )?informaç(?:ão|ões){_TOPIC}"
        r"|[oa]s? (?:texto|contexto|documentos?|fontes?|trechos?) não "
        rf"(?:(?:menciona|informa|indica|especifica)m?|diz(?:em)?)\b{_TOPIC}"
    ),
    "Russian": (
        r"(?:я )?не могу (?:сказать|ответить(?: на этот вопрос)?)"
        r"|(?:у меня|в (?:документ|источник|текст|контекст)(?:е|ах)) (?:об этом )?"
        r"(?:нет (?:такой )?(?:информации|сведений|данных)|(?:ничего )?не (?:сказано|указано))"
        rf"{_TOPIC}"
    ),
    "Arabic": (
        r"لا (?:أعلم|أدري)|لا (?:أستطيع|يمكنني) الإجابة(?: (?:عن|على) هذا السؤال)?"
        rf"|(?:لم أجد|ليست? لدي) (?:أي )?معلومات{_TOPIC}"
        rf"|لا [يت](?:ذكر|وضح|حدد) (?:النص|المصدر|المصادر|المستندات?|الوثائق|الوثيقة)\b{_TOPIC}"
    ),
    "Chinese": (
        r"我?(?:不清楚|不确定|无法(?:回答|确定)(?:这个问题|该问题)?)"
        r"|(?:所?提供的)?(?:文档|资料|材料|文|上下文)[中里]?并?(?:没有|未)(?:提到|提及|说明|给出)"
        rf"{_TOPIC}"
    ),
    "Japanese": (
        r"(?:分|わ)かりません|不明です|お答えできません"
        rf"|{_TOPIC}(?:資料|文書|本文)(?:には|に|からは){_TOPIC}"
        r"(?:記載(?:が|は)ありません|記載されていません|書かれていません|(?:分|わ)かりません)"
    ),
}
_BREAK = r"(?:(?: ?[,!،] |[，、！]|(?<=к сожалению|للأسف) )[¡¿]?)"
_COURTESY = f"(?:{'|'.join(_COURTESIES.values())})"
_ONLY_COURTESIES = regex.compile(rf"{_COURTESY}(?:{_BREAK}{_COURTESY})*")
_ONLY_REFUSAL = regex.compile(
    rf"(?:{_COURTESY}{_BREAK}(?:(?:aber|pero|mais|mas|но) )?)*"
    rf"(?:{'|'.join(_REFUSALS.values())})(?:{_BREAK}{_COURTESY})*"
)
_AROUND = regex.compile(r"^[¡¿]+|(?<![\s.!?。！？؟\p{So}\ufe0f])[\s.!?。！？؟\p{So}\ufe0f]++\Z")
_VOWEL_SIGNS = regex.compile(r"[\u064b-\u0652]")  # optional in Arabic


def is_foreign_courtesy(text: str) -> bool:
    """Whether a text in lower case is nothing but greetings, thanks and offers of help."""
    return _ONLY_COURTESIES.fullmatch(_bare(text)) is not None


def is_foreign_refusal(text: str) -> bool:
    """Whether a text in lower case says only that it can't answer, or that the sources don't."""
    return _ONLY_REFUSAL.fullmatch(_bare(text)) is not None


def _bare(text: str) -> str:
    return str(_AROUND.sub("", _VOWEL_SIGNS.sub("", text)))
