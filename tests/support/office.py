"""Makers of office files with more in them than plain paragraphs."""

import zipfile

from tests.support.documents import write_zip

OOXML = "http://schemas.openxmlformats.org"
_SPACES = {
    "w": f"{OOXML}/wordprocessingml/2006/main",
    "r": f"{OOXML}/officeDocument/2006/relationships",
    "m": f"{OOXML}/officeDocument/2006/math",
    "a": f"{OOXML}/drawingml/2006/main",
    "c": f"{OOXML}/drawingml/2006/chart",
    "dgm": f"{OOXML}/drawingml/2006/diagram",
    "wp": f"{OOXML}/drawingml/2006/wordprocessingDrawing",
    "p": f"{OOXML}/presentationml/2006/main",
    "mc": f"{OOXML}/markup-compatibility/2006",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    "wpg": "http://schemas.microsoft.com/office/word/2010/wordprocessingGroup",
    "a14": "http://schemas.microsoft.com/office/drawing/2010/main",
    "cx": "http://schemas.microsoft.com/office/drawing/2014/chartex",
    "dsp": "http://schemas.microsoft.com/office/drawing/2008/diagram",
    "v": "urn:schemas-microsoft-com:vml",
}
NAMES = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in _SPACES.items())
_ODF_SPACES = {
    **{name: name for name in ("office", "text", "table", "style", "meta", "chart", "presentation")},
    "draw": "drawing",
    "fo": "xsl-fo-compatible",
    "svg": "svg-compatible",
}
ODF_NAMES = " ".join(
    [
        *(
            f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for key, name in _ODF_SPACES.items()
        ),
        'xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/"',
    ]
)
FRACTION = (
    "<m:oMath><m:r><m:t>𝑠𝑝𝑒𝑒𝑑=</m:t></m:r><m:f><m:num><m:r><m:t>reach</m:t></m:r></m:num>"
    "<m:den><m:r><m:t>time+1</m:t></m:r></m:den></m:f></m:oMath>"
)
ODF_CHART = (
    f'<office:document-content {ODF_NAMES}><office:body><office:chart><chart:chart chart:class="chart:bar">'
    "<chart:title><text:p>Catch</text:p></chart:title><chart:plot-area><chart:axis>"
    '<chart:categories table:cell-range-address="local-table.$A$2:.$A$3"/></chart:axis>'
    '<chart:series chart:values-cell-range-address="local-table.$B$2:.$B$3"'
    ' chart:label-cell-address="local-table.$B$1"/></chart:plot-area><table:table>'
    + "".join(
        "<table:table-row>"
        + "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in row)
        + "</table:table-row>"
        for row in (("", "Tonnes"), ("Herring", 3), ("Plaice", 5))
    )
    + "</table:table></chart:chart></office:chart></office:body></office:document-content>"
)


def write_word(path, body, parts=None):
    """`body` is WordprocessingML. It refers to each of `parts` by its name, which lies under word/."""
    relations = "".join(
        f'<Relationship Id="{name}" Type="{_SPACES["r"]}/{name.partition(".")[0]}" Target="{name}"/>'
        for name in parts or {}
    )
    members = {
        "word/document.xml": f"<w:document {NAMES}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": f'<Relationships xmlns="{OOXML}/package/2006/relationships">'
        f"{relations}</Relationships>",
    }
    return write_zip(path, members | {f"word/{name}": data for name, data in (parts or {}).items()})


def write_odf(path, kind, body, automatic="", styles="", extra=None):
    """`kind` is text or presentation. `automatic` has the styles of the body, and `styles` all of styles.xml."""
    members = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": f"<office:document-content {ODF_NAMES}><office:automatic-styles>{automatic}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
        "</office:document-content>",
        "styles.xml": f"<office:document-styles {ODF_NAMES}>{styles}</office:document-styles>",
        "meta.xml": f"<office:document-meta {ODF_NAMES}><office:meta><meta:initial-creator>Harbour Office"
        "</meta:initial-creator><meta:creation-date>2021-03-04T10:00:00</meta:creation-date></office:meta>"
        "</office:document-meta>",
    }
    return write_zip(path, members | (extra or {}))


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def made_strict(path):
    members = members_of(path)
    for name in members:
        for family in (
            b"wordprocessingml",
            b"presentationml",
            b"spreadsheetml",
            b"drawingml",
            b"officeDocument",
        ):
            members[name] = members[name].replace(
                b"%s/%s/2006/" % (OOXML.encode(), family), b"http://purl.oclc.org/ooxml/%s/" % family
            )
        members[name] = members[name].replace(b'val="20000"', b'val="20%"')
    return write_zip(path, members)
