"""Whether the answer's evidence sits where the question's does."""

import numpy as np

from flowtrust.text.terms import is_negated, share, stems
from flowtrust.tracing.trace import AnswerTrace

_NEARBY = 6  # words on each side


def grounding_features(trace: AnswerTrace) -> dict[str, float]:
    relevance, read = trace.relevance, trace.read
    said, asked = stems(trace.answer), stems(trace.example.question)
    question_read = trace.flow.question[:, trace.prompt.context_tokens].sum(0)
    by_sentence, question_by_sentence = (
        _shares(trace.sentences.sum(r)) for r in (read, question_read)
    )
    source, scores = int(by_sentence.argmax()), relevance.sentence_scores
    covered = trace.wording.coverage(asked)
    by_word = _shares(trace.words.sum(read))
    peak = int(by_word.argmax())
    near = slice(max(0, peak - _NEARBY), peak + _NEARBY + 1)
    near_text = trace.prompt.context[relevance.spans[near][0][0] : relevance.spans[near][-1][1]]
    question, source_words = trace.example.question, trace.wording.sentences[source]
    source_text = trace.prompt.context[slice(*relevance.sentences[source])]
    return {
        "grounding_source_share": by_sentence[source],
        "grounding_source_relevance": scores[source],
        "grounding_source_gap": scores.max() - scores[source],
        "grounding_relevant_share": by_sentence @ _shares(np.exp(scores - scores.max())),
        "grounding_with_question": by_sentence @ question_by_sentence,
        "grounding_question_in_source": question_by_sentence[source],
        "grounding_question_nearby": _shares(trace.words.sum(question_read))[near].sum(),
        "grounding_relevance_nearby": _shares(relevance.values.clip(0))[near].sum(),
        "grounding_peak": by_word[peak],
        "wording_answer_in_context": share(said, trace.wording.context),
        "wording_answer_in_source": share(said, source_words),
        "wording_answer_in_question": share(said, asked),
        "wording_question_in_context": share(asked, trace.wording.context),
        "wording_question_in_source": covered[source],
        "wording_question_gap": covered.max() - covered[source],
        "wording_question_nearby": share(asked, stems(near_text)),
        "wording_number_missing": any(word[0].isdigit() for word in asked - source_words),
        "wording_negated": is_negated(question) and not is_negated(source_text),
    }


def _shares(values: np.ndarray) -> np.ndarray:
    return np.asarray(values / max(values.sum(), 1e-12))
