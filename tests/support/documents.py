"""Makers of small documents."""

import html
import io
import zipfile
from itertools import groupby
from urllib.parse import quote

import pptx
import pymupdf
from PIL import Image, ImageDraw, ImageFont


def _typeset(pages):
    document = pymupdf.open()
    for text in pages:
        page = document.new_page(width=612, height=792)
        if text:
            markup = html.escape(text).replace("\n", "<br>")
            page.insert_htmlbox(
                (72, 72, 540, 720), markup, css="* {font-family: sans-serif; font-size: 14px}"
            )
    return document


def write_pdf(path, pages):
    """One US Letter page for each string, in any script, from the top left. Long text shrinks to fit."""
    with _typeset(pages) as document:
        document.subset_fonts()
        path.write_bytes(document.tobytes(garbage=4, deflate=True, no_new_id=True))
    return path


def write_lines(path, lines):
    """A PDF with one short line of ASCII on each page. For hundreds of pages, where `write_pdf` takes seconds."""
    with pymupdf.open() as document:

        def added(source):
            document.update_object(xref := document.get_new_xref(), source)
            return xref

        tree = added("<</Type/Pages/MediaBox[0 0 612 792]>>")
        font = added("<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>")
        shared, pages = f"/Type/Page/Parent {tree} 0 R/Resources<</Font<</F {font} 0 R>>>>", []
        for line in lines:
            drawing = f"BT /F 14 Tf 72 706 Td <{line.encode('ascii').hex()}> Tj ET"
            document.update_stream(content := added("<<>>"), drawing.encode(), compress=False)
            pages.append(added(f"<<{shared}/Contents {content} 0 R>>"))
        document.xref_set_key(tree, "Kids", f"[{' '.join(f'{page} 0 R' for page in pages)}]")
        document.xref_set_key(tree, "Count", str(len(pages)))
        document.xref_set_key(document.pdf_catalog(), "Pages", f"{tree} 0 R")
        document.save(path)
    return path


def write_scan(path, pages, turn=0):
    """As `write_pdf`, but each page is only a picture, turned clockwise by `turn` degrees."""
    with _typeset(pages) as source, pymupdf.open() as document:
        for page in source:
            page.set_rotation(turn)
            sheet = document.new_page(width=page.rect.width, height=page.rect.height)
            sheet.insert_image(sheet.rect, pixmap=page.get_pixmap(dpi=150, colorspace=pymupdf.csGRAY))
        path.write_bytes(document.tobytes(deflate=True, no_new_id=True))
    return path


def picture_of(text, size=(900, 300)):
    """PNG bytes of one line of large print."""
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((30, 30), text, "black", ImageFont.load_default(56))
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def write_epub(path, title, chapters, extra=None):
    """Each chapter is the HTML of a body. `extra` holds further members of the archive, by name."""
    names = [f"part {len(chapters) - index}.xhtml" for index in range(len(chapters))]
    items = "".join(f'<item id="c{index}" href="{quote(name)}"/>' for index, name in enumerate(names))
    spine = "".join(f'<itemref idref="c{index}"/>' for index in range(len(names)))
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
        "book/index.opf": f'<package xmlns="http://www.idpf.org/2007/opf"><metadata><title>{title}</title>'
        f"</metadata><manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    for name, body in zip(names, chapters, strict=True):
        members[f"book/{name}"] = (
            f'<?xml version="1.0"?><html><head><title/></head><body>{body}</body></html>'
        )
    return write_zip(path, members | (extra or {}))


def write_docx(path, paragraphs, picture=None, header=""):
    """Text that starts with "# " is a heading, and a tuple is a table row. `picture` is PNG bytes, placed last."""
    office = "http://schemas.openxmlformats.org"
    word = f'xmlns:w="{office}/wordprocessingml/2006/main"'
    relation = f"{office}/officeDocument/2006/relationships"

    def paragraph(text):
        style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' if text.startswith("# ") else ""
        return f"<w:p>{style}<w:r><w:t>{html.escape(text.removeprefix('# '))}</w:t></w:r></w:p>"

    def row(cells):
        return "<w:tr>" + "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in cells) + "</w:tr>"

    body = ""
    for kind, group in groupby(paragraphs, type):
        if kind is tuple:
            body += f"<w:tbl>{''.join(map(row, group))}</w:tbl>"
        else:
            body += "".join(map(paragraph, group))
    if picture:
        body += f'<w:p><w:r><w:pict><imagedata xmlns="urn:schemas-microsoft-com:vml" xmlns:r="{relation}"'
        body += ' r:id="picture"/></w:pict></w:r></w:p>'
    members = {
        "word/document.xml": f"<w:document {word}><w:body>{body}</w:body></w:document>",
        "word/header1.xml": f"<w:hdr {word}>{paragraph(header)}</w:hdr>",
        "word/media/picture.png": picture or b"",
        "word/_rels/document.xml.rels": f'<Relationships xmlns="{office}/package/2006/relationships">'
        f'<Relationship Id="picture" Type="{relation}/image" Target="media/picture.png"/></Relationships>',
    }
    return write_zip(path, members)


def write_pptx(path, slides):
    """Each slide is its title, body and speaker notes."""
    deck = pptx.Presentation()
    for title, body, notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
        slide.notes_slide.notes_text_frame.text = notes
    deck.save(str(path))
    return path
