"""What the model's own probabilities say about its answer and about the question."""

import numpy as np

from flowtrust.tracing.answerer import Answer


def probability_features(answer: Answer) -> dict[str, float]:
    readouts, at = answer.readouts, answer.positions
    own, entropies = readouts.log_probabilities[at.answer], readouts.entropies[at.answer]
    best = np.exp(readouts.top_log_probabilities[at.answer])
    asked = readouts.log_probabilities[at.question]
    return {
        "probability_mean": own.mean(),
        "probability_min": own.min(),
        "probability_first": own[0],
        "probability_total": own.sum(),
        "probability_entropy_first": entropies[0],
        "probability_entropy_mean": entropies.mean(),
        "probability_entropy_end": readouts.entropies[-1],
        "probability_margin": (best[:, 0] - best[:, 1]).min(),
        "probability_length": len(answer.continuation.tokens),
        "probability_agreed": sum(np.exp(c.log_probability) for c in answer.candidates),
        "depth_settled_first": readouts.settling_depth[at.answer][0],
        "depth_settled_mean": readouts.settling_depth[at.answer].mean(),
        "question_mean": asked.mean(),
        "question_min": asked.min(),
        "question_surprise": surprise(answer).max(),
        "question_surprise_mean": surprise(answer).mean(),
    }


def surprise(answer: Answer) -> np.ndarray:
    """How much less likely each token of the question was than the model expected it to be."""
    readouts, question = answer.readouts, answer.positions.question
    return np.asarray(-readouts.log_probabilities[question] - readouts.entropies[question])
