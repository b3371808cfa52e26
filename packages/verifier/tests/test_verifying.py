import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from verifier import BASES, STATES, Base, Pair, Verifier
from verifier.encoding import Encoder
from verifier.int8 import is_fast

SHORT = "The gate is red.", "The gate is blue."
LONG = "A ticket costs 14 euros. " * 9, "A ticket costs 41 euros.", "The gate is red."


@pytest.mark.parametrize("pair", [SHORT, LONG, ("", "")])
def test_untuned_it_gives_the_logits_of_transformers(checkpoint, untuned, pair):
    folder, reference = checkpoint
    ids = torch.from_numpy(Encoder(folder).encode(Pair(*pair)).ids)
    with torch.no_grad():
        expected = reference(ids[None]).logits[0, [1, 2, 0]].numpy()
    assert untuned.verify([pair])[0].logits[:3] == pytest.approx(expected, abs=1e-4)


def test_a_finding_does_not_depend_on_its_batch(untuned):
    pairs = [SHORT, *[LONG] * 12, SHORT[::-1]]
    for pair, found in zip(pairs, untuned.verify(pairs), strict=True):
        assert found.logits == pytest.approx(untuned.verify([pair])[0].logits, abs=1e-4)
    assert untuned.verify([]) == []


@pytest.mark.skipif(not is_fast(torch.device("cpu")), reason="needs AVX-512 VNNI")
def test_integers_stay_near_float32_and_do_not_depend_on_the_batch(untuned):
    rounding, pairs = Verifier(untuned.base), [SHORT, LONG, ("", "")]
    assert (rounding.int8, untuned.int8, Verifier(untuned.base, int8=False).int8) == (1, 0, 0)
    for pair, found in zip(pairs, rounding.verify(pairs), strict=True):
        assert found.logits == pytest.approx(untuned.verify([pair])[0].logits, abs=0.2)
        assert found.logits == pytest.approx(rounding.verify([pair])[0].logits, abs=1e-4)


def test_words_are_spans_of_their_own_texts(untuned):
    source, claim = "A ticket  costs 14 euros", "The gate costs 41"
    [found] = untuned.verify([(source, claim, "The gate is red.")])
    for text, words in (source, found.evidence), (claim, found.words):
        assert [word for a, b in words.spans if (word := text[a:b].strip())] == text.split()
        assert ((words.scores > 0) & (words.scores < 1)).all()
    assert tuple(found.probabilities) == STATES
    assert sum(found.probabilities.values()) == pytest.approx(1)
    sound = found.probabilities["supported"] + found.probabilities["no_claim"]
    assert found.odds == pytest.approx(np.log(sound / (1 - sound)), abs=1e-4)


def test_a_script_without_spaces_has_a_word_for_each_token(untuned):
    [found] = untuned.verify([("The gate is red.", "门是红的")])
    assert found.words.spans.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]


def test_a_special_token_in_a_text_is_only_text(checkpoint):
    ids = Encoder(checkpoint[0]).encode(Pair("The gate [SEP] is red.", "[SEP] [CLS]")).ids
    assert [np.count_nonzero(ids == special) for special in (1, 2)] == [1, 2]


def test_a_pair_that_is_too_long_is_refused_and_not_cut(untuned):
    pair = Pair("The gate is red. " * 400, "The gate is red.")
    assert (untuned.fits(pair), untuned.fits(Pair(*SHORT))) == (False, True)
    with pytest.raises(ValueError, match="the limit is 1,024"):
        untuned.verify([pair])


@pytest.mark.parametrize("pairs", [SHORT, [("The gate",)], [("The gate", None)]])
def test_what_is_not_a_pair_is_named(untuned, pairs):
    with pytest.raises(TypeError, match=r"must be two texts, \(source, claim\)"):
        untuned.verify(pairs)


def test_an_unknown_name_a_later_format_and_another_family_are_named(untuned, checkpoint, tmp_path):
    with pytest.raises(ValueError, match="There is no verifier 'huge'"):
        Verifier.from_pretrained("huge")
    untuned.save(tmp_path)
    manifest = json.loads((tmp_path / "verifier.json").read_text())
    (tmp_path / "verifier.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(ValueError, match="has format 99; upgrade"):
        Verifier.from_pretrained(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "tokenizer.json").write_bytes((checkpoint[0] / "tokenizer.json").read_bytes())
    with pytest.raises(ValueError, match="not a DeBERTa-v3"):
        Verifier(Base(str(tmp_path), None, 0)).load()


def test_a_child_that_is_forked_after_a_check_can_check_too(untuned, tmp_path):
    untuned.save(tmp_path)
    script = f"""
import os, sys, torch
from verifier import Verifier
torch.set_num_threads(2)
verifier, pairs = Verifier.from_pretrained(sys.argv[1]), [{LONG!r}] * 8
first = verifier.verify(pairs)[0].odds
if not os.fork():
    os._exit(abs(verifier.verify(pairs)[0].odds - first) > 0.1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path], timeout=300).returncode == 0


@pytest.mark.real
@pytest.mark.parametrize("name", BASES)
def test_the_shipped_adapters_tell_the_four_states_apart(name):
    source = "The ferry leaves at nine. Dogs must not be taken on the upper deck."
    claims = {
        "supported": "Dogs aren't allowed on the upper deck.",
        "unsupported": "The crossing takes forty minutes.",
        "contradicted": "The ferry leaves at ten.",
        "no_claim": "I hope that helps!",
    }
    pairs = [(source, claim, "Sources:") for claim in claims.values()]
    found = dict(zip(claims, Verifier.from_pretrained(name).verify(pairs), strict=True))
    assert [one.state for one in found.values()] == list(claims)
    words = found["contradicted"].words
    assert claims["contradicted"][slice(*words.spans[words.scores.argmax()])] == "ten"
