"""The verifier's reading of a model's own answer, and of the rivals that passages gave."""

from dataclasses import replace

from flowtrust.checking.consulting import Consulting
from flowtrust.checking.standalone import Thread
from flowtrust.example import Example
from flowtrust.record import Record

_MOST_RIVALS = 4  # each costs a pass or two
# The log-odds that it takes to back an answer. At 0, about twice as many disputes are false alarms.
_BACKS = 1.0


def with_score(record: Record, example: Example, consulting: Consulting) -> Record:
    """Add the log-odds that this answer, to this question, follows from the passages."""
    [read] = consulting.against([Thread(example).answering(record.answer)])
    return replace(record, features={**record.features, "verifier_odds": read.finding.odds})


def with_disputes(record: Record, example: Example, consulting: Consulting) -> Record:
    """Ask each rival's passage alone. It takes two passages, each with its own answer, to disagree.

    So a model that is simply wrong makes no dispute.
    """
    thread, rivals = Thread(example), list(record.rivals)
    answer, own = thread.answering(record.answer), {x.passage for x in record.evidence[:1]}
    elsewhere = [
        (at, rival.passage)
        for at, rival in enumerate(rivals)
        if rival.passage is not None and rival.passage not in own
    ]
    backers = set()
    for at, passage in elsewhere[:_MOST_RIVALS]:
        backed = consulting.backing(thread.answering(rivals[at].text), passage, _BACKS)
        if backed and not consulting.backing(answer, passage):
            rivals[at] = replace(rivals[at], supported=True)
            backers.add(passage)
    if len(backers) == 1:
        backers |= {passage for passage in own if consulting.backing(answer, passage, _BACKS)}
    return replace(record, rivals=tuple(rivals), disputed=len(backers) > 1)
