"""The same thing, written another way."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.text.keys import further_keys, terms_of_page
from retrieval.text.matching import Matcher
from retrieval.text.query import Reading, Term
from retrieval.text.variants import number_words
from tests.support.documents import write_pdf
from tests.support.library import found, names, open_library, prose

EN = "We wrote {} in the margin of the page."
DE = "Wir haben gestern lange über {} gesprochen und sind dann nach Hause gegangen."
AR = "سنذهب غدا مع العائلة إلى {} في الصباح."
HE = "מחר אנחנו הולכים לראות את {} עם כל המשפחה."
FA = "فردا باید با دوستانم به {} بروم و زود برگردم."
# Each is a sentence, and spellings of which any finds every other.
ALIKE = [
    (EN, "8,412.65", "8412,65", "8 412,65", "8.412,65", "8'412.65", "8412.65"),
    (EN, "3,905,117", "3 905 117", "3.905.117", "3905117"),
    (EN, "6,380.00", "6380", "6.380,00"),
    (EN, "2,315.40", "2315.4", "2315,40"),
    (EN, "555-0177", "5550177", "555 0177"),
    (EN, "(212) 664-7665", "2126647665", "212.664.7665"),
    (EN, "4920 1873 5546 2901", "4920187355462901", "4920-1873-5546-2901"),
    (EN, "DE89 3704 0044 0532 0130 00", "DE89370400440532013000"),
    (EN, "089/4471630", "0894471630", "089 / 4471630"),
    (EN, "00091823", "91823"),
    (EN, "70346", "٧٠٣٤٦", "۷۰۳۴۶"),
    (EN, "co-worker", "coworker"),
    (EN, "parseInvoiceTotal", "parse_invoice_total"),
    (EN, "Schröder", "Schroeder"),
    (DE, "Günther", "Guenther"),
    (EN, "neighbourhood", "neighborhood"),
    (EN, "theatre", "theater"),
    (EN, "п'ять", "пʼять", "п’ять"),
    (EN, "thermo\u200bstat", "thermostat", "ther\xadmo\xadstat"),
    (FA, "کلینیک", "كلينيك"),
    (AR, "المطار", "مطار", "بالمطار"),
    (HE, "הספרייה", "ספרייה", "בספרייה"),
    (DE, "Handwerker", "Handwerkern"),
    ("Nous avons longtemps parlé de {} avec nos voisins hier soir.", "hôpital", "hôpitaux"),
    ("Nous avons longtemps parlé de {} avec nos voisins hier soir.", "travail", "travaux"),
    ("Ayer hablamos mucho de {} con nuestros vecinos en la plaza.", "canción", "canciones"),
    ("Ayer hablamos mucho de {} con nuestros vecinos en la plaza.", "lápiz", "lápices"),
    ("Вчера мы долго говорили про {} с нашими соседями.", "машина", "машиной"),
    ("Ieri abbiamo parlato a lungo di {} con i nostri vicini.", "fattura", "fatture"),
    ("Ieri abbiamo parlato a lungo di {} con i nostri vicini.", "albergo", "alberghi"),
    ("Ontem falámos muito sobre {} com os nossos vizinhos na praça.", "cartão", "cartões"),
    ("Ontem falámos muito sobre {} com os nossos vizinhos na praça.", "viagem", "viagens"),
    ("Ontem falámos muito sobre {} com os nossos vizinhos na praça.", "pudim", "pudins"),
    ("Wczoraj długo rozmawialiśmy z sąsiadami na temat {} w naszym domu.", "budynek", "budynku"),
    ("We hebben gisteren lang over {} gepraat met onze buren.", "verzekering", "verzekeringen"),
]
# Each is a sentence, what it holds, a query that finds it, and what is then marked.
PARTS = [
    (EN, "flushSpoolerQueue", "spooler", ["Spooler"]),
    (EN, "drain the water tank", "waterTank", ["water tank"]),
    (EN, "Wi-Fi-enabled", "wifi", ["Wi-Fi"]),
    (EN, "dishwasher", "dish washer", ["dishwasher"]),
    (EN, "hedge trimmers", "hedgetrimmer", ["hedge trimmers"]),
    (EN, "+44 20 7946 0321", "02079460321", ["20 7946 0321"]),
    (DE, "die Stromrechnung", "Rechnungen", ["Stromrechnung"]),
    (DE, "den Mietvertrag", "Miete", ["Mietvertrag"]),
    (DE, "die Privathaftpflichtpolice", "Haftpflicht", ["Privathaftpflichtpolice"]),
    (DE, "das Finanzamt", "Amt", ["Finanzamt"]),
    (DE, "die Wartung der Heizung", "Heizungswartung", ["Wartung", "Heizung"]),
]
TEXTS = [sentence.format(one) for sentence, *spellings in ALIKE for one in spellings]
TEXTS += [sentence.format(held) for sentence, held, *_ in PARTS]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf").resolve()
    for number, text in enumerate(TEXTS):
        (folder / f"{number}.txt").write_text(text)
    for number, words in enumerate(["Jäger flavor", "Jaeger flavour"]):
        (folder / f"draft{number}.md").write_text(f"{prose(3, 60)} Ask {words} first.")
    (folder / "field.txt").write_text("The corn stands high in the field this year.")
    (folder / "many.txt").write_text(EN.format("the theatre, " * 8))
    (folder / "soft.txt").write_text(DE.format("die jähr\xadliche Schorn\xadstein\xadreinigung"))
    (folder / "halves.txt").write_text("A well\xadknown retrie\xadval method.")
    (folder / "lines.txt").write_text(
        "1 We saw a grey\n2 lorry near peatland12 stretching north.\nA red\n7 van."
    )
    pages = [
        f"{prose(1)}\nIt crosses the old wooden\nMinutes, page 1",
        f"Parish minutes\nfootbridge today. {prose(2)}",
    ]
    write_pdf(folder / "minutes.pdf", pages)
    footer = "\n \n \nTown gazette\n \n \nSpring issue\n \n \nPage 1"
    write_pdf(
        folder / "gazette.pdf",
        [f"They mended the copper{footer}", "gutters by the orchard bound-", "ary wall."],
    )
    write_pdf(folder / "slides.pdf", [DE.format("das Wetter"), "Kirschen"])
    with open_library(tmp_path_factory.mktemp("home")) as library:
        library.index(folder, until="keyword")
        yield library


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]


def hit_on(text, results):
    (hit,) = (hit for hit in results.hits if hit.path.stem == str(TEXTS.index(text)))
    assert not (hit.weak or results.corrected)
    return hit


@pytest.mark.parametrize("row", ALIKE, ids=lambda row: row[1])
def test_each_spelling_finds_and_marks_every_other(shelf, row):
    sentence, *spellings = row
    for typed in spellings:
        results = shelf.search(typed, exhaustive=True)
        for written in spellings:
            hit = hit_on(sentence.format(written), results)
            letters = [letter for letter in "".join(marked(hit)) if letter.isalnum() and letter != "ʼ"]
            assert letters == [letter for letter in written if letter.isalnum() and letter != "ʼ"], typed
            assert shelf.heatmap(hit.place, typed).matches


@pytest.mark.parametrize(("sentence", "held", "query", "marks"), PARTS)
def test_parts_find_wholes_and_wholes_parts(shelf, sentence, held, query, marks):
    assert marked(hit_on(sentence.format(held), shelf.search(query))) == marks


@pytest.mark.parametrize(
    "typed",
    [
        "theater",
        "coworker",
        "co-worker",
        "Schröder",
        "Schroeder",
        "Guenther",
        "8412,65",
        "5550177",
        "91823",
        "مطار",
    ],
)
def test_the_typed_spelling_comes_first(shelf, typed):
    hits = shelf.search(typed, exhaustive=True).hits
    assert len(hits) > 1 and f" {typed} " in hits[0].snippet


@pytest.mark.parametrize("typed", ["Jäger", "Jaeger", "flavour", "flavor"])
def test_of_folded_versions_the_one_with_the_typed_spelling_is_shown(shelf, typed):
    (hit,) = shelf.search(typed).hits
    assert f" {typed} " in hit.snippet and hit.other_places


def test_one_languages_stem_finds_no_word_of_another(shelf):
    assert names(shelf, "corner") == []


def test_a_short_page_is_in_its_documents_language(shelf):
    assert found(shelf, "Kirsch type:pdf", exhaustive=True) == [("slides.pdf", 2)]


@pytest.mark.parametrize(
    ("phrase", "places"),
    [
        ("old wooden footbridge today", [("minutes.pdf", 1)]),
        ("wooden today", []),
        ("copper gutters", [("gazette.pdf", 1)]),
        ("orchard boundary wall", [("gazette.pdf", 2)]),
        ("a grey lorry", [("lines.txt", 1)]),
        ("peatland stretching", [("lines.txt", 1)]),
        ("red van", []),
        ("a well known retrieval method", [("halves.txt", 1)]),
        ("jährliche Schornsteinreinigung", [("soft.txt", 1)]),
        ("wrote theater", [(f"{TEXTS.index(EN.format('theater'))}.txt", 1)]),
    ],
)
def test_a_phrase_goes_on_over_what_interrupts_it(shelf, phrase, places):
    assert found(shelf, f'"{phrase}"', exhaustive=True) == places
    sure = [hit for hit in shelf.search(f'"{phrase}"').hits if not (hit.closest or hit.weak)]
    assert [(hit.path.name, hit.page) for hit in sure] == places


def test_every_way_to_write_an_amount_has_one_key():
    dice = random.Random(1)
    for _ in range(300):
        whole, cents = dice.randrange(1000, 10**9), f"{dice.randrange(1, 100):02}"
        for group, point in (".,", " ,", "'.", "\u202f,", ("", ",")):
            written = f"{whole:,}".replace(",", group) + point + cents
            assert f"{whole}.{cents}" in number_words(f"Sum: {written} in all")


WRITTEN = st.lists(st.text(max_size=6) | st.sampled_from([*" -'\xad\n", *(row[1] for row in ALIKE)])).map(
    "".join
)


@settings(max_examples=200)
@given(WRITTEN)
def test_the_highlighter_finds_every_other_spelling_that_the_index_holds(text):
    held = terms_of_page(text, str).words.split()
    for key in [*number_words(text), *(key.text for run in text.split() for key in further_keys(run))]:
        assert key in held and '"' not in key
        assert Matcher([Term("", ("\0",), ("\0",), others=(Reading((key,)),))]).occurrences(text)


def test_a_word_before_a_long_trail_of_marks_is_kept():
    assert terms_of_page("Walrus" + ".," * 5000, str).stems == "walrus"
