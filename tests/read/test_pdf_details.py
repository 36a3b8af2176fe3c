"""What a PDF says beside its pages."""

import random

import pymupdf
import pytest

from retrieval.records import Place
from tests.support.documents import write_pdf
from tests.support.library import found

XMP = """<?xpacket begin=""?><x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:dc="http://purl.org/dc/elements/1.1/"
xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:xmp="http://ns.adobe.com/xap/1.0/"><rdf:RDF>
<rdf:Description xmp:CreateDate="2019-04-02T10:00:00Z"><dc:creator><rdf:Seq><rdf:li>Tide Office</rdf:li></rdf:Seq>
</dc:creator><dc:subject><rdf:Bag><rdf:li>dredging</rdf:li><rdf:li>silt</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
XFA = [
    b'<?xml version="1.0"?><xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/">',
    b'<template xmlns="http://www.xfa.org/schema/xfa-template/3.3/"><field><caption><value><text>Berth wanted'
    b"</text></value></caption><event><script>secret()</script></event></field></template>",
    b'<xfa:datasets xmlns:xfa="http://www.xfa.org/schema/xfa-data/1.0/"><xfa:data><form><boat>Kestrel</boat><tick>1'
    b'</tick><why><body xmlns="http://www.w3.org/1999/xhtml"><p>winter <b>moor</b>ing</p></body></why><photo>'
    + b"QUJD" * 40
    + b"</photo></form></xfa:data></xfa:datasets>",
    b"</xdp:xdp>",
]


def pdf_with(path, pages, change):
    with pymupdf.open("pdf", write_pdf(path, pages).read_bytes()) as document:
        change(document)
        path.write_bytes(document.tobytes())
    return path


def set_form(document, packets):
    streams = []
    for packet in packets:
        document.update_object(xref := document.get_new_xref(), "<<>>")
        document.update_stream(xref, packet)
        streams.append(f"{xref} 0 R")
    value = streams[0] if len(streams) == 1 else f"[(part) {' (part) '.join(streams)}]"
    document.xref_set_key(document.pdf_catalog(), "AcroForm", f"<</Fields[]/XFA {value}>>")


def test_author_keywords_and_bookmarks_are_found(library, folder):
    def change(document):
        document.set_metadata({"author": "Harbour Commissioners", "keywords": "dredging; estuary silt"})
        document.set_toc([[1, "Cover", 1], [1, "2. Costs", 2], [2, "Lullaby for clarinet", 3]])

    pdf_with(folder / "a.pdf", pages := ["Annual account", "Costs rose", "Andante"], change)
    library.index(folder, until="keyword")
    for query, page in [
        ("commissioners", 1),
        ("estuary dredging", 1),
        ("tag:dredging annual", 1),
        ("lullaby", 3),
    ]:
        assert found(library, query)[0] == ("a.pdf", page)
        assert not library.search(query, using=["keyword"]).hits[0].weak
    assert [library.text(Place(folder / "a.pdf", page)) for page in (1, 2)] == pages[:2]


def test_xmp_speaks_where_the_information_dictionary_does_not(reader, tmp_path):
    def change(document):
        document.set_metadata({"author": "Administrator"})
        document.set_xml_metadata(XMP)

    about = reader.describe(pdf_with(tmp_path / "a.pdf", ["x"], change))
    assert (about.author, about.date, about.tags) == ("Tide Office", "2019-04-02", ("dredging", "silt"))


@pytest.mark.parametrize("packets", [XFA, [b"".join(XFA)], XFA[1:3]], ids=["packets", "one stream", "bare"])
def test_an_xfa_form_gives_its_values_and_wording(text_of, tmp_path, packets):
    path = pdf_with(tmp_path / "a.pdf", ["Please wait"], lambda document: set_form(document, packets))
    assert text_of(path) == "Please wait\n\nKestrel\nwinter mooring\nBerth wanted"


def test_a_form_includes_no_other_file(text_of, write, tmp_path):
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{write("other.txt", "private").as_uri()}">]>'.encode()
    form = entity + b"".join(XFA).partition(b"?>")[2].replace(b"Kestrel", b"Kestrel &e;")
    text = text_of(pdf_with(tmp_path / "a.pdf", ["Form"], lambda document: set_form(document, [form])))
    assert "Kestrel" in text and "private" not in text


def test_mangled_details_lose_no_page(reader, text_of, tmp_path):
    dice = random.Random(1)

    def mangled(data):
        cuts = sorted(dice.randrange(len(data)) for _ in range(4))
        return data[: cuts[0]] + dice.randbytes(dice.randrange(3)) + data[cuts[1] : cuts[2]] + data[cuts[3] :]

    def change(document):
        set_form(document, [mangled(b"".join(XFA))])
        document.set_xml_metadata(mangled(XMP.encode()).decode(errors="replace"))

    for number in range(25):
        path = pdf_with(tmp_path / f"{number}.pdf", ["Kept"], change)
        assert text_of(path).startswith("Kept") and reader.describe(path).page_count == 1
