"""Read-outs at each depth of the model, for the layer ensembles."""

from collections.abc import Sequence

import numpy as np
from emergence import concentration, rank_biased_overlap, ranking

from flowtrust.generated.features.probability import surprise
from flowtrust.tracing.trace import AnswerTrace

# Hidden states are wide, so only the depths that did best on validation articles are read.
_ANSWER_DEPTHS, _QUESTION_DEPTHS = (0.6, 0.72, 0.85), (0.57, 0.63)
_WIDEST = 1024  # a probe's cost grows with the cube of its width


def layer_readouts(trace: AnswerTrace) -> dict[str, np.ndarray]:
    """Name -> [layer, k]. In "question", each depth comes once for each of three positions."""
    readouts, last = trace.readouts, trace.last_position
    own = readouts.attention[:, :, trace.positions]
    heads = np.concatenate([own[:, :, 0], own.mean(2), readouts.attention[:, :, last]], -1)
    # The states after the question's least expected token, after its last, and after the prompt.
    question = trace.question_positions
    asked = [question.start + 1 + surprise(trace).argmax(), question.stop, trace.answer_position]
    return {
        "heads": np.sqrt(heads).reshape(len(heads), -1).astype(np.float16),
        "answer": _states(readouts.hidden, _ANSWER_DEPTHS, [last]),
        "question": _states(readouts.hidden, _QUESTION_DEPTHS, asked),
    }


def _states(hidden: np.ndarray, depths: Sequence[float], positions: Sequence[int]) -> np.ndarray:
    """Unit vectors, a row for each depth and position.

    A state wider than 1,024 is cut into equal parts, which are summed.
    """
    layers = [int(depth * len(hidden)) for depth in depths]
    states = hidden[np.ix_(layers, positions)].reshape(-1, hidden.shape[2])
    folds = -(-states.shape[1] // _WIDEST)
    states = np.pad(states, ((0, 0), (0, -states.shape[1] % folds)))
    states = states.reshape(len(states), folds, -1).sum(1)
    return np.asarray(
        states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12), np.float16
    )


def flow_readout(trace: AnswerTrace, by_depth: np.ndarray) -> np.ndarray:
    """At each depth: how settled the answer is; the flow's sources, concentration and relevance."""
    prompt, at = trace.prompt, trace.positions
    relevant = ranking(trace.relevance.values.round(6))  # or rounding error would break ties
    columns = [np.exp(trace.readouts.lens[:, at]).mean(1)]
    for layouts in by_depth:
        context = layouts[:, prompt.context_tokens]
        sources = context.sum(1), layouts[:, prompt.question_tokens].sum(1)
        columns += [*sources, layouts.sum(1) - sum(sources)]
        columns.append(np.array([concentration(layout) for layout in context]))
        words = trace.words.sum(context)
        columns.append(np.array([rank_biased_overlap(ranking(row), relevant) for row in words]))
    return np.column_stack(columns).astype(np.float32)
