"""Where a sentence of an answer ends, with the citation marks that follow its stop."""

import regex

from flowtrust.text import abbreviations
from flowtrust.text.citations import BRACKETS, UNBRACKETED, Sources
from flowtrust.text.markup import DIRECTIONS, STRUCK, TARGET
from flowtrust.text.tape import Tape, Waiting, in_line, is_blank

LONGEST = 600  # characters, after which a run-on is cut
_WRAPPED = 50  # a shorter line was not broken to fit a margin
_UNSPACED_STOPS = "。｡！？"
STOPS = ".．!?…؟۔।" + _UNSPACED_STOPS
_CLOSERS = "\"'”’»)）」』*_" + DIRECTIONS
_QUOTES = {"„": "“", "»": "«", "«": "»"}  # whose closing marks can also open, or follow a space
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
_PARTICLES = "とっをはがのにもでへや、"  # which tie a quotation to the rest of a Japanese sentence
_NEVER_LAST = regex.compile(
    r"(?r)\b(?:Dr|Mrs?|Ms|Prof|Mt|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Capt|Hon|Pres"
    r"|Sra|Srta|Dra|Mme|Mlle|Messrs|Hr|(?i:e\. ?g|i\. ?e|vs|cf|viz|approx|incl|excl|esp"
    r"|z\. ?B|d\. ?h|u\. ?a|bzw|ggf|inkl|zzgl|vgl|evtl|sog|bspw|p\. ?ej|p\. ?ex)"
    r"|(?i:(?<!\bI )am|im|vom|zum|zur|beim|der|das|den|dem|des) \d{1,2})"  # a German ordinal
    r"|^[*_]++\d{1,2}|^[*_]*+Step \d{1,2}|: 1"
)
_SELDOM_LAST = regex.compile(
    r"(?r)(?<![\w°'’/])(?:\p{Lu}|(?:\p{L}{1,2}\.){1,4}\p{L}|St|Jr|Sr|Inc|Ltd|Co|Corp|Bros|Ft|v|al"
    r"|Dept|Nat|Natl|Intl|Int|Univ|Inst|Assn|Assoc|Govt|Admin|Div|Mfg|Acad|Soc|Sci|Med|Asst|Supt"
    r"|Maj|Adm|Cmdr|Fr|Ave|Blvd|Rd|Hwy|Bldg|Apt|Ste)"
)
_CALENDAR = "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun"
_BEFORE_NUMBER = regex.compile(
    r"(?ri)\b(?:nos?|figs?|eq|vol|pp?|ch|sec|art|ca?|est|etc|oz|lbs?|ft|tsp|tbsp|rs"
    r"|min|max|avg|tel|ext|hrs?|nr|abs|str|núm|pág|" + _CALENDAR + ")"
)
_DATE = regex.compile(rf"(?i){_CALENDAR}")
MONTH = regex.compile(  # in German, where the day before it has a stop
    "Januar|Jänner|Februar|März|Mai|Juni|Juli|Oktober|Dezember"
    "|(?P<english>April|August|September|November)"
)
_INITIAL = regex.compile(r"\p{L}\.|e[jx]\.")
THOUGHTS_END = regex.compile(r"(?i)</think(?:ing)?>")
_OPENER = regex.compile(
    r"The|This|That|These|Those|There|They|It|Its|He|She|We|You|His|Her|Their|In|On|At|If|For|As"
    r"|However|But|Then|Also|Additionally|When|While|After|Some|Despite|According|Overall"
)


class Sentences:
    """Finds the ends of sentences on a tape, looking no further ahead than it must."""

    def __init__(self, tape: Tape, sources: Sources) -> None:
        self._tape = tape
        self._sources = sources

    def end(self, start: int, wraps: bool) -> Waiting[int]:
        """The end of the sentence at `start`. With `wraps`, it may go on over a line break."""
        tape = self._tape
        position = line = start
        clause = word = 0
        while position - start < LONGEST:
            character = yield from tape.at(position)
            if not in_line(character):
                if (
                    wraps
                    and position - line >= _WRAPPED
                    and (line := (yield from self._wrap(position)))
                ):
                    position = line
                    continue
                return (yield from self.after_marks(position))
            if character in STOPS:
                position = yield from tape.skip(position, (STOPS + _CLOSERS).__contains__, 20)
                closed = yield from self._after_quote(start, position)
                end = yield from self.after_marks(closed)
                if (yield from self._stops(start, position, closed, end)):
                    return end
            elif character == "`":
                position = yield from self._after_code(position)
            elif character in "~<" and (struck := (yield from tape.match(position, STRUCK))):
                position += len(struck)
            elif character in BRACKETS:
                end = yield from self._after_brackets(position)
                is_whole = character == "[" or self._sources.cited(tape.text(position, end))
                position = end if is_whole else position + 1
            else:
                if position - start > LONGEST // 3:
                    if character in "，；、،" or (
                        character == " " and tape.characters[position - 1] in ",;:"
                    ):
                        clause = position + 1
                    elif character.isspace():
                        word = position
                position += 1
        return (yield from self.after_marks(clause or word or position))

    def after_marks(self, start: int) -> Waiting[int]:
        """The end of the marks at `start`. Those on a later line count if they are alone on it."""
        tape = self._tape
        end = position = start
        same_line = True
        while position - start < LONGEST // 2:
            gap = yield from tape.run(position, str.isspace, 20)
            if not all(map(in_line, gap)):
                end, same_line = position, False
            position += len(gap)
            character = yield from tape.at(position)
            if not character:
                return position - len(gap)
            if character in ".,;،、。" and position > start and not gap:
                position += 1
            elif character in BRACKETS:
                close = yield from self._after_brackets(position)
                if not self._sources.cited(tape.text(position, close)):
                    break
                target = (yield from tape.match(close, TARGET)) if character == "[" else ""
                position = close + len(target)
            elif mark := (yield from tape.match(position, UNBRACKETED)):
                position += len(mark)
            else:
                break
            end = position if same_line else end
        return end

    def _after_quote(self, start: int, after: int) -> Waiting[int]:
        """The end of a German or French quotation that closes at `after`; else `after`."""
        text = self._tape.text(start, after)
        position = yield from self._tape.skip(after, is_blank, 1)
        mark = yield from self._tape.at(position)
        is_open = any(mark == b and text.rfind(a) > text.rfind(b) for a, b in _QUOTES.items())
        # A French quotation may hold several sentences, so its opening mark may be in another.
        if mark == "»" and not is_open:
            is_open = not (yield from self._tape.at(position + 1)).strip()
        return position + 1 if is_open and (position == after or mark == "»") else after

    def _stops(self, start: int, after: int, closed: int, end: int) -> Waiting[bool]:
        """Whether the stop before `after` ends the sentence.

        A closing quotation mark runs up to `closed`, and citation marks up to `end`.
        """
        tape = self._tape
        text = tape.text(max(start, after - 40), after)
        before = text.rstrip(STOPS + _CLOSERS)
        stop = text[len(before) :]
        following = yield from tape.skip(end, is_blank, 20)
        character = yield from tape.at(following)
        if not in_line(character):
            return True
        if stop[0] in _UNSPACED_STOPS:
            return not (stop[-1] in "」』" and character in _PARTICLES)
        if (yield from tape.match(following, THOUGHTS_END)):
            return True
        if end > closed:
            shortened = _SELDOM_LAST.match(before) or abbreviations.BEFORE_NUMBER.match(before)
            return not (character.islower() and shortened)
        if following == end:
            is_unspaced = _UNSPACED.match(before[-1:]) and _UNSPACED.match(character)
            return bool(is_unspaced) and not regex.search(r"…|\.\.|[」』)）]", stop)
        if character in ".,;&،":
            return False
        stop += tape.text(after, closed)
        if stop == ".":
            if _NEVER_LAST.match(before) or abbreviations.NEVER_LAST.match(before):
                return False
            if (yield from self._goes_on(before, following)):
                return False
            if _SELDOM_LAST.match(before) or abbreviations.SELDOM_LAST.match(before):
                word = yield from tape.run(following, str.isalpha, 15)
                return _opens(word, before)
            if _BEFORE_NUMBER.match(before) or abbreviations.BEFORE_NUMBER.match(before):
                return character.isupper()
        # Before a small letter, a short word with a stop is probably an abbreviation.
        is_word = len(before) > 4 and before[-5:].isalpha()
        return not character.islower() or (stop == "." and is_word)

    def _goes_on(self, before: str, following: int) -> Waiting[bool]:
        """Whether the words around a stop are a pair, as in "3. Mai", "z. B." and "Sat. Oct. 3"."""
        tape = self._tape
        last = regex.split(r"[^\w'’]", before)[-1]
        if len(last) == 1 and last.islower():
            return bool((yield from tape.match(following, _INITIAL)))
        if len(last) < 3 and last.isdecimal():
            word = yield from tape.run(following, str.isalpha, 15)
            is_german = abbreviations.FOREIGN.search(before) and before.endswith(f" die {last}")
            return bool(is_german or MONTH.fullmatch(word) or abbreviations.COUNTED.fullmatch(word))
        if last == "EE":
            return (yield from tape.has(following, "uu"))
        if last.istitle() and _DATE.fullmatch(last):
            return bool(_DATE.fullmatch((yield from tape.run(following, str.isalpha, 10))))
        return False

    def _wrap(self, position: int) -> Waiting[int]:
        """Where the sentence goes on in the next line, or 0 if it does not."""
        position += 2 if (yield from self._tape.has(position, "\r\n")) else 1
        position = yield from self._tape.skip(position, is_blank, 8)
        word = yield from self._tape.run(position, str.islower, 4)
        is_marker = len(word) < 4 and (yield from self._tape.at(position + len(word))) in ".):"
        return position if word and not is_marker else 0

    def _after_brackets(self, start: int) -> Waiting[int]:
        """The end of the brackets that open at `start`, or of the first if it is not closed."""
        tape = self._tape
        opener = tape.characters[start]
        depth = 2 if (yield from tape.has(start, "[[")) else 1
        ends = opener + BRACKETS[opener] + "\r\n"
        end = yield from tape.skip(start + depth, lambda c: c not in ends, self._sources.longest)
        return end + depth if (yield from tape.has(end, BRACKETS[opener] * depth)) else start + 1

    def _after_code(self, start: int) -> Waiting[int]:
        ticks = yield from self._tape.run(start, "`".__eq__, 8)
        start += len(ticks)
        end = yield from self._tape.skip(start, lambda c: c not in "`\r\n", LONGEST // 3)
        return end + len(ticks) if (yield from self._tape.has(end, ticks)) else start


def _opens(word: str, before: str) -> bool:
    """Whether a word begins a new sentence after an initial or the like."""
    if _OPENER.fullmatch(word):
        return True
    if not (abbreviations.FOREIGN.search(before) or abbreviations.SELDOM_LAST.match(before)):
        return False
    # A Latin letter is no initial of a name in Cyrillic.
    changes_script = before[-1].isascii() and regex.match(r"(?=\p{Lu})\p{Cyrillic}", word)
    return bool(changes_script or abbreviations.OPENER.fullmatch(word))
