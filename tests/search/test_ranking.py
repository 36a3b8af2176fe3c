import numpy as np
import pytest

from retrieval import Place
from retrieval.search.fusion import fuse
from tests.support.documents import write_lines, write_pdf
from tests.support.library import found, names, open_library, prose, write_discs
from tests.support.page_models import COLOURS, disc_checkpoint


def test_filters_apply_before_any_cut(library, folder):
    write_lines(folder / "crowd.pdf", [f"walrus tusk walrus {number}" for number in range(5000)])
    (folder / "small").mkdir()
    (folder / "small" / "true.md").write_text(f"{prose(1)} One walrus. {prose(2)}")
    library.index(folder, until="keyword")
    assert "true.md" not in names(library, "walrus tusk", limit=200)
    assert names(library, f"walrus tusk in:{folder / 'small'}") == ["true.md"]
    assert len(found(library, "walrus", exhaustive=True)) == 5001


def test_common_words_are_found_together_though_others_use_each_more(library, folder, monkeypatch):
    monkeypatch.setattr("retrieval.stages.bm25._SCORED", 10)
    monkeypatch.setattr("retrieval.stages.bm25._COUNTED", 10)
    for word, pages in (("walrus", 300), ("tusk", 350), ("seal", 700)):
        write_lines(folder / f"{pages}.pdf", [f"{word} {word} {word} {n}" for n in range(pages)])
    write_lines(folder / "both.pdf", [f"One walrus tusk {n}." for n in range(120)])
    library.index(folder, until="keyword")
    assert {*names(library, "walrus tusk")} == {"both.pdf"}
    assert {*names(library, "walrus")} == {"300.pdf"}


def test_vector_filters_apply_before_any_cut_too(library, folder, monkeypatch):
    write_lines(folder / "crowd.pdf", [f"Walrus number {number} has tusks." for number in range(400)])
    write_lines(
        folder / "rest.pdf",
        ["A seal on the ice.", *(f"Invoice {number} is overdue." for number in range(130))],
    )
    library.index(folder, until="semantic")
    assert found(library, "walrus file:rest.pdf", using=["semantic"])[0] == ("rest.pdf", 1)
    monkeypatch.setattr("retrieval.stages.vectors._EXACT_UP_TO", 0)
    assert found(library, "walrus file:rest.pdf", using=["semantic"])[0] == ("rest.pdf", 1)


def test_a_search_says_so_when_chroma_lacks_too_much_to_score(library, folder, monkeypatch):
    write_lines(folder / "crowd.pdf", [f"Walrus {number}." for number in range(110)])
    library.index(folder, until="semantic")
    library._route._engine.catalog.mirror.rebuild()
    assert not library.search("walrus", using=["semantic"] * 2).notices
    monkeypatch.setattr("retrieval.stages.semantic.ByPassage.most_unmirrored", 50)
    assert "refilled" in library.search("walrus").notices[0]
    library.index(until="semantic")
    assert not library.search("walrus").notices


@pytest.mark.parametrize("missing", ["semantic", "visual"])
def test_pages_that_a_stage_has_not_reached_rank_no_lower(missing):
    dice, shares = np.random.default_rng(0), []
    for _ in range(300):
        relevance = dice.standard_normal(200)
        scores = {
            ranker: relevance + dice.standard_normal(200) for ranker in ("keyword", "semantic", "visual")
        }
        scores[missing][::2] = np.nan
        shares.append(
            np.mean(
                np.argsort(-fuse([*scores.values()], [0.6, 0.4, 0.6], [[*scores].index(missing)]))[:10] % 2
                == 0
            )
        )
    assert 0.43 < np.mean(shares) < 0.57


def test_a_waiting_page_is_guessed_at_as_far_as_the_rankers_agree():
    dice = np.random.default_rng(0)
    words, noise = dice.standard_normal((2, 200))
    # Page 0 has the query's words, and waits. Page 1 is the best that the weightier ranker has seen.
    words[:2] = 2.5, 0
    for agreed, best in ((1, 0), (0, 1)):
        looks = agreed * words + 0.3 * noise
        looks[::2] = np.nan
        looks[1] = 3 * np.nanstd(looks)
        assert fuse([words, looks], [1, 3], unfinished=[1])[:2].argmax() == best


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discs").resolve()
    write_discs(folder / "first.pdf", [(colour, (0.25, 0.7)) for colour in COLOURS])
    write_discs(folder / "second.pdf", [(colour, (0.7, 0.3)) for colour in COLOURS[:2]])
    with open_library(tmp_path_factory.mktemp("home")) as library:
        library.configure("visual.model", disc_checkpoint())
        library.index(folder, until="visual")
        yield library, folder


@pytest.mark.parametrize("candidates", [100, 3])
def test_the_page_model_ranks_and_points_exactly_and_through_chroma(discs, monkeypatch, candidates):
    library, _ = discs
    monkeypatch.setattr("retrieval.search.search.CANDIDATES", candidates)
    for number, colour in enumerate(COLOURS[2:], 3):
        hit = library.search(colour, limit=1).hits[0]
        assert (hit.path.name, hit.page, hit.matched, hit.weak) == ("first.pdf", number, ("visual",), False)
        heatmap = library.heatmap(hit.place, colour)
        assert heatmap.source == "visual" and heatmap.peak == pytest.approx((0.25, 0.7), abs=0.11)


def test_more_like_a_region_of_a_picture(discs):
    library, folder = discs
    hit = library.similar(Place(folder / "second.pdf", 2), (0.66, 0.27, 0.74, 0.33)).hits[0]
    assert hit.place == Place(folder / "first.pdf", 2)


def test_more_like_a_page_and_like_a_region_of_text(library, folder):
    whales, taxes = "Whales and dolphins hunt fish in the ocean.", "File the income tax return before April."
    path = write_pdf(folder / "both.pdf", [f"{whales} Orcas are whales too." + "\n" * 20 + taxes, whales])
    (folder / "sea.md").write_text("Dolphins are ocean mammals that eat fish.")
    (folder / "tax.md").write_text("The tax office wants the return by April.")
    library.index(folder, until="semantic")
    assert [hit.path.name for hit in library.similar(Place(path, 2)).hits][-1] == "tax.md"
    assert library.similar(Place(path, 1), (0, 0.3, 1, 1)).hits[0].path.name == "tax.md"
    heatmap = library.heatmap(Place(path, 1), "marine mammals")
    assert (
        heatmap.source == "semantic"
        and heatmap.peak[1] < 0.15
        and {*heatmap.by_word} == {"marine", "mammals"}
    )
    assert library.heatmap(Place(path, 1), "April", ["keyword"]).peak[1] > 0.3


@pytest.mark.parametrize("rough", [False, True])
def test_heat_finds_what_is_meant_on_a_page_too_long_to_read_again(library, folder, rough):
    filler = [f"Invoice {number} is overdue, and the office has sent a reminder." for number in range(12)]
    lines = [*filler, *filler, "Whales and dolphins hunt fish in the ocean.", *filler[:6]]
    path = write_pdf(folder / "long.pdf", ["\n".join(lines)])
    library.index(folder, until="semantic")
    (box, *_) = library.locate(Place(path, 1), "Whales and dolphins")
    heatmap = library.heatmap(Place(path, 1), "marine mammals", rough=rough)
    assert heatmap.source == "semantic" and box[1] < heatmap.peak[1] < box[3]


def test_the_librarys_jargon_suggests_its_neighbours(library, folder):
    dice = np.random.default_rng(0)
    topics = [
        ("zorbit quaxel", "valve pressure pipe leak flange gasket pump seal"),
        ("mimsy borogove", "poem verse rhyme stanza metre author read aloud"),
        ("kestrel osprey", "wing nest prey hover feather talon beak cliff"),
    ]
    for number in range(30):
        jargon, context = (words.split() for words in topics[number % 3])
        words = [dice.choice(jargon) if at % 6 == 0 else dice.choice(context) for at in range(120)]
        (folder / f"{number}.md").write_text(" ".join(words))
    (folder / "once.md").write_text("zorbit valve fluke " * 12)
    library.index(folder, until="semantic")
    assert not library.related_words("fluke")
    related = library.related_words("zorbit")
    assert related and {*related} <= {"quaxel", *topics[0][1].split()}


def test_the_multilingual_preset_finds_a_page_in_another_language(library, folder):
    library.configure("semantic.model", "multilingual")
    write_pdf(
        folder / "a.pdf",
        ["Die Miete ist am Monatsanfang fällig.", "Der Hund bellt nachts im Garten.", "明天的火车八点出发。"],
    )
    library.index(folder, until="semantic")
    firsts = [
        library.search(query).hits[0] for query in ("when is rent due", "a barking dog", "horaire du train")
    ]
    assert [(hit.page, hit.weak) for hit in firsts] == [(1, False), (2, False), (3, False)]
