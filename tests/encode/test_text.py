"""Late chunking, with the published models."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from retrieval.arrays import unit
from retrieval.encode.runtime import cosines
from retrieval.encode.text import TextEncoder
from retrieval.encode.tokens import WORD, Vocabulary
from retrieval.records import Stretch
from retrieval.stages.semantic import PRESETS
from retrieval.text.terms import telling
from tests.support.model_hub import real_model

DEFAULT, MULTILINGUAL = PRESETS.values()
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
OPENING = "{} is the capital of its country and has been for several centuries. "
LATER = (
    "It has more inhabitants than any other place in the region around it. "
    "The city is also known for its museums, its parks and its night life."
)
PAGE = (
    "The committee met on Tuesday and approved the minutes. Membership rose slightly over the winter. "
    "The roof of the hall leaks whenever it rains and must be repaired soon. A summer fair will be held in "
    "July, with music and a cake stall. The treasurer reported a surplus of 400 pounds."
)


def heat(encoder, query, words):
    return encoder.heat(query, words, np.zeros(len(words), np.float32))


@pytest.fixture(scope="module")
def encoders():
    return {name: TextEncoder(real_model(name), "cpu", 0) for name in (DEFAULT, SMALL, MULTILINGUAL)}


@pytest.fixture
def encoder(encoders):
    return encoders[DEFAULT]


@pytest.mark.parametrize("across_pages", [False, True])
def test_later_chunks_move_towards_the_city_that_was_named(encoder, across_pages):
    def later(city):
        opening = OPENING.format(city)
        stretch = Stretch(LATER, opening) if across_pages else Stretch(opening + LATER)
        (found,) = encoder.passages([stretch], size=14)
        texts = [stretch.text[slice(*span)] for span in found.spans[-2:]]
        assert " ".join(texts) == LATER
        return texts, found.vectors[-2:]

    berlin = encoder.query("Berlin")
    texts, named = later("Berlin")
    separate = np.concatenate([each.vectors for each in encoder.passages([Stretch(text) for text in texts])])
    assert (named @ berlin > separate @ berlin + 0.25).all()
    assert (later("Lima")[1] @ berlin < separate @ berlin + 0.05).all()


@pytest.mark.parametrize(
    ("name", "prefixes"), [(DEFAULT, ("search_query: ", "search_document: ")), (SMALL, ("", ""))]
)
def test_vectors_agree_with_transformers(encoders, name, prefixes):
    folder = real_model(name).folder
    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)

    def states(text):
        inputs = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
        ends = inputs.pop("offset_mapping")[0, :, 1].numpy()
        return ends, network(**inputs).last_hidden_state[0].detach().numpy()

    assert encoders[name].prepare() == "ONNX Runtime, int8, cpu"
    text, front = f"{PAGE} {LATER} {PAGE}", prefixes[1] + "Village news "
    (found,) = encoders[name].passages([Stretch(text, "Village news")])
    ends, expected = states(front + text)
    pooled = [expected[(ends - len(front) > a) & (ends - len(front) <= b)].mean(0) for a, b in found.spans]
    assert cosines(found.vectors, np.stack(pooled)).min() > 0.99
    assert cosines(encoders[name].query("a leak"), states(prefixes[0] + "a leak")[1].mean(0)) > 0.99


def test_each_token_is_pooled_exactly_once_across_windows_and_the_lead_in_never(encoders, monkeypatch):
    encoder, vocabulary, rows = encoders[SMALL], Vocabulary(real_model(SMALL)), []

    def marks(given):
        rows.extend(given)
        return [np.eye(384, dtype=np.float32)[np.array(row.ids) % 384] for row in given]

    monkeypatch.setattr(encoder._network, "run", marks)
    text = " ".join(f"Item {number} costs {number * 7} pounds." for number in range(200))
    (found,) = encoder.passages([Stretch(text, "zebra " * 500)])
    assert len(rows) > 5
    assert all(len(row.ids) <= 256 and vocabulary.split("zebra").ids[0] in row.ids for row in rows)
    assert " ".join(text[slice(*span)] for span in found.spans) == text
    for span, vector in zip(found.spans, found.vectors, strict=True):
        counts = np.bincount(np.array(vocabulary.split(text[slice(*span)]).ids) % 384, minlength=384)
        np.testing.assert_allclose(vector, unit(counts), atol=1e-6)


def test_a_stretch_does_not_depend_on_its_batch_and_blank_text_has_no_passages(encoder):
    blank, together, _ = encoder.passages([Stretch(" \n\xa0", "Title"), Stretch(LATER), Stretch(PAGE)])
    assert (blank.spans, blank.vectors.shape) == ((), (0, 768))
    np.testing.assert_array_equal(together.vectors, encoder.passages([Stretch(LATER)])[0].vectors)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from(" \n.a"), max_size=60), st.booleans())
def test_any_text_gives_unit_vectors_and_spans_in_order(encoders, text, multilingual):
    encoder = encoders[MULTILINGUAL if multilingual else SMALL]
    (found,) = encoder.passages([Stretch(text, text)], size=8)
    assert all(0 <= start < end <= len(text) for start, end in found.spans)
    assert all(before[0] <= after[0] for before, after in pairwise(found.spans))
    np.testing.assert_allclose(np.linalg.norm([*found.vectors, encoder.query(text)], axis=1), 1, atol=1e-4)
    whole, _ = heat(encoder, text, text.split(" "))
    assert whole.shape == (text.count(" ") + 1,) and np.isfinite(whole).all()


def test_spans_leave_out_only_white_space(encoder):
    text = "\n  Größe:\t12 m²\r\n\r\n東京は日本の首都です。🙂🙂  end \udcff of   line\n" * 3
    (found,) = encoder.passages([Stretch(text)], size=8)
    pieces = [text[slice(*span)] for span in found.spans]
    assert all(piece == piece.strip() for piece in pieces)
    assert "".join(WORD.findall("".join(pieces))) == "".join(WORD.findall(text))


@pytest.mark.parametrize("name", [DEFAULT, SMALL, MULTILINGUAL])
def test_text_that_spells_special_tokens_stays_text(name):
    model = real_model(name)
    tokenizer, vocabulary = AutoTokenizer.from_pretrained(model.folder), Vocabulary(model)
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    text = " ".join(tokenizer.all_special_tokens)
    assert not special & set(vocabulary.split(text).ids)


@pytest.mark.parametrize(
    ("query", "phrase"),
    [
        ("water coming through the ceiling", "The roof of the hall leaks whenever it rains"),
        ("how much money is left over", "The treasurer reported a surplus of 400 pounds."),
        ("festival", "A summer fair will be held in July,"),
    ],
)
def test_heat_peaks_on_the_phrase_that_is_meant(encoder, query, phrase):
    whole, by_word = heat(encoder, query, PAGE.split())
    start = len(PAGE[: PAGE.index(phrase)].split())
    assert start <= whole.argmax() < start + len(phrase.split())
    assert list(by_word) == telling(query.split())


def test_each_query_word_has_its_own_heat(encoder):
    _, by_word = heat(encoder, "songs, rainfall?", words := PAGE.split())
    assert {word: words[heat.argmax()] for word, heat in by_word.items()} == {
        "songs": "music",
        "rainfall": "rains",
    }
    assert heat(encoder, "songs", [])[0].shape == (0,)


def test_the_multilingual_preset_crosses_languages(encoders):
    encoder = encoders[MULTILINGUAL]
    texts = [
        "Der Zug fährt um acht Uhr ab.",
        "Das Dach ist undicht, wenn es regnet.",
        "La soupe est trop salée.",
    ]
    vectors = np.concatenate([each.vectors for each in encoder.passages([Stretch(text) for text in texts])])
    assert (vectors @ encoder.query("leaking roof")).argmax() == 1


def test_a_query_in_a_new_process_needs_neither_torch_nor_a_connection(encoders):
    encoders[SMALL].prepare()
    script = f"""
import sys
events = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and events.append(event))
from retrieval.encode import hub, text
assert text.TextEncoder(hub.locate({SMALL!r}), "cpu", 0).query("a leak").shape == (384,)
sys.exit(bool(events or {{"torch", "transformers", "onnx"}} & sys.modules.keys()))"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
