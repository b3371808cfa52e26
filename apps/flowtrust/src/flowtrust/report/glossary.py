"""What each feature measures, in a few plain words."""

# A name that isn't here takes the meaning of its longest beginning that is.
_MEANINGS = {
    "simulatability": "Agreement of flow and relevance",
    "concentration": "Focus of the flow",
    "relevance": "Relevance of the context",
    "probability": "Model's probability for the answer",
    "probability_entropy": "Model's hesitation while answering",
    "probability_length": "Length of the answer",
    "probability_margin": "Lead over the next likeliest token",
    "depth": "Depth at which the answer settles",
    "question": "Fit of the question to the context",
    "question_min": "Least likely word of the question",
    "question_surprise": "Most surprising word of the question",
    "question_surprise_mean": "Surprise at the whole question",
    "grounding": "Overlap of what answer and question read",
    "grounding_peak": "Weight of the strongest source word",
    "grounding_relevan": "Relevance of the words read",
    "grounding_source": "Relevance of the source sentence",
    "grounding_source_share": "Weight of the source sentence",
    "wording_answer": "Answer's words found in the context",
    "wording_answer_in_question": "Answer's words found in the question",
    "wording_question": "Question's words found in the context",
    "wording_negated": "Negations in question and source",
    "wording_number": "Numbers in question and source",
    "rivals": "Rival answers",
    "verifier": "Verifier's reading of the answer",
    "regular": "Spread of sampled answers",
    "semantic": "Spread of the samples' meanings",
    "layers": "Probes on the model's layers",
    "layers_answer": "Model's state after answering",
    "layers_heads": "Where the attention heads look",
    "layers_joint": "All the signals, read together",
    "layers_question": "Model's state after the question",
}


def meaning(feature: str) -> str:
    if feature.endswith("_disagreement"):
        return "Agreement among layers"
    known = [name for name in _MEANINGS if feature.startswith(name)]
    return _MEANINGS[max(known, key=len)] if known else feature.replace("_", " ").capitalize()
