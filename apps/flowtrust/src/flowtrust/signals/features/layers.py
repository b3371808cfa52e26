"""Read-outs at each depth of the model, for the layer ensembles."""

from collections.abc import Sequence

import numpy as np
from emergence import concentration, rank_biased_overlap, ranking

from flowtrust.signals.features.probability import surprise
from flowtrust.signals.span import Observation

# Hidden states are wide, so only the depths that did best on validation articles are read.
_ANSWER_DEPTHS, _QUESTION_DEPTHS = (0.6, 0.72, 0.85), (0.57, 0.63)
_WIDEST = 1024  # a probe's cost grows with the cube of its width


def layer_readouts(seen: Observation) -> dict[str, np.ndarray]:
    """Name -> [layer, k]. In "question", each depth comes once for each of three positions."""
    readouts, at = seen.answer.readouts, seen.answer.positions
    own = readouts.attention[:, :, at.answer]
    heads = np.concatenate([own[:, :, 0], own.mean(2), readouts.attention[:, :, -1]], -1)
    # The states that have just read: the question's least expected token, its last, and the prompt.
    asked = [
        at.question.start + 1 + surprise(seen.answer).argmax(),
        at.question.stop,
        at.answer.start,
    ]
    return {
        "heads": np.sqrt(heads).reshape(len(heads), -1).astype(np.float16),
        "answer": _states(readouts.hidden, _ANSWER_DEPTHS, [-1]),
        "question": _states(readouts.hidden, _QUESTION_DEPTHS, asked),
        "flow": _flow_by_depth(seen).astype(np.float32),
    }


def _states(hidden: np.ndarray, depths: Sequence[float], positions: Sequence[int]) -> np.ndarray:
    """Unit vectors, a row for each depth and position. Wide ones are folded onto themselves."""
    layers = [int(depth * len(hidden)) for depth in depths]
    states = hidden[np.ix_(layers, positions)].reshape(-1, hidden.shape[2])
    folds = -(-states.shape[1] // _WIDEST)
    states = np.pad(states, ((0, 0), (0, -states.shape[1] % folds)))
    states = states.reshape(len(states), folds, -1).sum(1)
    return np.asarray(
        states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12), np.float16
    )


def _flow_by_depth(seen: Observation) -> np.ndarray:
    """At each depth: how settled the answer is; the flow's sources, concentration and relevance."""
    prompt, flow, at = seen.answer.prompt, seen.answer.flow, seen.answer.positions
    relevant = ranking(seen.relevance.values)
    columns = [np.exp(seen.answer.readouts.lens[:, at.answer]).mean(1)]
    for layouts in (flow.by_depth, flow.direct.mean(1)):
        context = layouts[:, prompt.context_tokens]
        sources = context.sum(1), layouts[:, prompt.question_tokens].sum(1)
        columns += [*sources, layouts.sum(1) - sum(sources)]
        columns.append(np.array([concentration(layout) for layout in context]))
        words = seen.words.sum(context)
        columns.append(np.array([rank_biased_overlap(ranking(row), relevant) for row in words]))
    return np.column_stack(columns)
