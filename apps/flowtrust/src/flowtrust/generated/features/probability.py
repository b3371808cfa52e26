"""What the model's own probabilities say about its answer and about the question."""

import numpy as np

from flowtrust.tracing.trace import AnswerTrace


def probability_features(trace: AnswerTrace) -> dict[str, float]:
    readouts, at = trace.readouts, trace.positions
    own, entropies = readouts.log_probabilities[at], readouts.entropies[at]
    best = np.exp(readouts.top_log_probabilities[at])
    asked = readouts.log_probabilities[trace.question_positions]
    return {
        "probability_mean": own.mean(),
        "probability_min": own.min(),
        "probability_first": own[0],
        "probability_total": own.sum(),
        "probability_entropy_first": entropies[0],
        "probability_entropy_mean": entropies.mean(),
        "probability_entropy_end": readouts.entropies[trace.last_position],
        "probability_margin": (best[:, 0] - best[:, 1]).min(),
        "probability_length": len(trace.answer_spans),
        "probability_agreed": sum(np.exp(c.log_probability) for c in trace.candidates),
        "question_mean": asked.mean(),
        "question_min": asked.min(),
        "question_surprise": surprise(trace).max(),
        "question_surprise_mean": surprise(trace).mean(),
    }


def surprise(trace: AnswerTrace) -> np.ndarray:
    """How much less likely each token of the question was than the model expected it to be."""
    readouts, question = trace.readouts, trace.question_positions
    return np.asarray(-readouts.log_probabilities[question] - readouts.entropies[question])
