"""Model-written questions and passages to try. Only the inputs are stored, never a result."""

from flowtrust import Example

_DAM = (
    "The Vell dam stands on the river Senn, twelve miles north of Marn. It was designed by the "
    "engineer Ilse Korda and finished in 1962.",
    "The reservoir behind the dam supplies three towns. In summer it is open to sailing boats.",
)

_MUSEUM = (
    "The Marn museum opens at nine every day except Monday. A single ticket costs 14 euros.",
    "Children under twelve enter free. The café on the roof closes at five.",
)
_VISIT = "When is the museum open, and what does it cost?"
_REPLY = (
    "The Marn museum opens at nine every day except Monday. A single ticket costs {} euros. "
    "Children under twelve enter free."
)

EXAMPLES = {
    "One false sentence": Example(_VISIT, _MUSEUM, answer=_REPLY.format(41)),
    "All true": Example(_VISIT, _MUSEUM, answer=_REPLY.format(14)),
    "Swapped roles": Example(
        "Who bought whom?",
        (
            "Halden Freight bought Orsk Logistics in March, for 40 million euros. The two firms "
            "will keep their own names.",
        ),
        answer="Orsk Logistics bought Halden Freight in March. Both firms will keep their names.",
    ),
    "A dropped condition": Example(
        "Can I get my money back?",
        (
            "You can return a mattress for a full refund within 30 days, but only if its plastic "
            "wrapping has not been opened.",
            "Refunds go to the card that you paid with, and take about five working days.",
        ),
        answer="You can return any mattress for a full refund within 30 days. The money goes back "
        "to your card in about five working days.",
    ),
    "A pricing table": Example(
        "What do the plans cost, and which have phone support?",
        (
            "| Plan | Price a month | Users | Phone support |\n|---|---|---|---|\n"
            "| Solo | $9 | 1 | No |\n| Team | $24 | 10 | No |\n| Business | $60 | 50 | Yes |",
        ),
        answer="There are three plans:\n\n- **Solo** costs $9 a month, for one user.\n"
        "- **Team** costs $60 a month, for ten users.\n- **Business** includes phone support.",
    ),
    "An agent's failed action": Example(
        "Cancel order 5512, and email me a confirmation.",
        (
            '{"tool": "cancel_order", "order": 5512, "ok": false, '
            '"error": "The order has already been shipped."}',
            '{"tool": "send_email", "to": "mira@example.com", "ok": true}',
        ),
        answer="I have cancelled order 5512. I have also sent an email to mira@example.com.",
    ),
    "The model answers": Example("Who designed the Vell dam?", _DAM),
    "No answer in the text": Example("How much did the Vell dam cost to repair?", _DAM),
    "Passages disagree": Example(
        "In which year did the Harrow Point lighthouse open?",
        (
            "The Harrow Point lighthouse opened in 1871, after two ships sank in the bay.",
            "According to the harbour's records, the Harrow Point lighthouse opened in 1904.",
            "The keeper's cottage is now a small museum.",
        ),
    ),
    "Two hops": Example(
        "In which city was the author of The Salt Orchard born?",
        (
            "The Salt Orchard is a novel by Tomas Reyl. It won two prizes.",
            "Tomas Reyl was born in Antwerp and worked for years as a printer.",
        ),
    ),
    "In Spanish": Example(
        "¿Cuándo abre la biblioteca y cuántos libros puedo llevarme?",
        (
            "La biblioteca de Valdemora abre de martes a sábado. Los lunes permanece cerrada.",
            "Cada socio puede llevarse hasta cinco libros durante tres semanas.",
        ),
        answer="La biblioteca abre también los lunes. Puede llevarse hasta cinco libros.",
    ),
    "In Arabic": Example(
        "متى افتتح متحف الواحة، وهل يدفع الأطفال رسوم الدخول؟",
        ("افتتح متحف الواحة في عام 1987. الدخول مجاني للأطفال، ويدفع الكبار عشرين درهمًا.",),
        answer="افتتح المتحف في عام 1987. يدفع الأطفال عشرين درهمًا للدخول.",
    ),
}
