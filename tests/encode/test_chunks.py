import re
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.encode.chunks import chunks, shortened, windows

seeded = settings(derandomize=True, deadline=None, database=None)


def word_spans(text):
    return [match.span() for match in re.finditer(r"\S+", text)]


@seeded
@given(st.integers(0, 5000), st.integers(1, 1024))
def test_windows_fit_and_keep_each_token_once_with_context_on_both_sides(count, room):
    found = windows(count, room)
    assert [token for window in found for token in range(*window.kept)] == list(range(count))
    for window in found:
        assert window.seen[1] - window.seen[0] <= room
        assert 0 <= window.seen[0] <= window.kept[0] < window.kept[1] <= window.seen[1] <= count
    for before, after in pairwise(found):
        assert before.seen[1] - after.seen[0] == 2 * (room // 16)


@seeded
@given(
    st.lists(st.sampled_from(["word ", "End. ", "line\n", "\n\n", "終。 "]), max_size=300), st.integers(1, 70)
)
def test_chunks_cover_each_token_once_and_none_is_tiny_or_huge(pieces, size):
    text = "".join(pieces * 3)
    spans = word_spans(text)
    runs = chunks(text, spans, size)
    assert [token for run in runs for token in range(*run)] == list(range(len(spans)))
    assert all(min(size / 2, len(spans)) <= end - start <= 1.5 * size for start, end in runs)


def test_a_sentence_end_beats_a_line_end_which_beats_a_space():
    def first(text):
        return chunks(text, word_spans(text), 8)[0][1]

    assert first("a b c d e f. G h\ni j k l m n o p q r") == 6
    assert first("a b c d e f\ng h i j k l m n o p q r") == 6
    assert first("a b c d e e.g. g h i j k l m n o p q r") == 8


def test_a_long_lead_in_keeps_both_ends():
    assert shortened(list(range(10)), 4) == [0, 1, 8, 9]
    assert shortened([1, 2], 4) == [1, 2]
