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
        "¿Quién fundó la biblioteca de Valdemora?",
        (
            "La biblioteca de Valdemora fue fundada por Elena Robles en 1924. Guarda más de "
            "cuarenta mil libros y abre todos los días.",
        ),
    ),
    "In Arabic": Example(
        "في أي عام افتتح متحف الواحة؟",
        ("افتتح متحف الواحة في عام 1987. يضم المتحف مجموعة من الخرائط القديمة.",),
    ),
}
