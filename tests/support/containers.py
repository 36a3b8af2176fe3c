"""Files that hold other files, as their usual programs write them."""

import base64
import io
import struct
import zipfile
from email.message import EmailMessage

import pymupdf


def pdf(text, attachments=(), **options):
    with pymupdf.open() as file:
        file.new_page().insert_text((72, 100), text)
        for name, data in dict(attachments).items():
            file.embfile_add(name, data)
        return file.tobytes(no_new_id=True, **options)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name, (2024, 5, 6, 7, 8, 10)), data, method)
    return buffer.getvalue()


def message(subject, body, attachments=(), day=3):
    mail = EmailMessage()
    mail["From"], mail["To"] = "Harbour Office <office@example.org>", "home@example.com"
    mail["Subject"], mail["Date"] = subject, f"{day} Mar 2026 09:15:00 +0000"
    mail.set_content(body)
    for name, data in dict(attachments).items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
        mail.set_boundary("part")
    return mail.as_bytes()


def mbox(*messages):
    return b"".join(b"From - Tue Mar  3 09:15:00 2026\n" + one + b"\n" for one in messages)


def evernote(*notes):
    """Each note is its title, its markup and its attachments."""
    parts = ['<?xml version="1.0" encoding="UTF-8"?>\n<en-export application="Evernote">']
    for title, markup, attachments in notes:
        parts.append(f"<note><title>{title}</title><created>20260210T080000Z</created><tag>food</tag>")
        parts.append(f'<content><![CDATA[<?xml version="1.0"?><en-note>{markup}</en-note>]]></content>')
        for name, data in attachments.items():
            parts.append(f'<resource><data encoding="base64">\n{base64.encodebytes(data).decode()}</data>')
            parts.append(
                f"<resource-attributes><file-name>{name}</file-name></resource-attributes></resource>"
            )
        parts.append("</note>")
    return "\n".join([*parts, "</en-export>"]).encode()


def outlook(subject, body, attachments=(), forwarded=None):
    """`forwarded` is the subject and body of a message within it."""
    from extract_msg import OleWriter

    writer = OleWriter()

    def add(folder, header, texts, numbers=()):
        rows = b"".join(struct.pack("<IIq", tag, 6, value) for tag, value in numbers)
        writer.addEntry(f"{folder}__properties_version1.0", bytes(header) + rows)
        for tag, text in texts.items():
            writer.addEntry(f"{folder}__substg1.0_{tag}001F", text.encode("utf-16-le"))

    def add_message(folder, header, subject, body):
        texts = {"001A": "IPM.Note", "0037": subject, "1000": body, "0C1A": "Harbour Office"}
        sent_in_march_2026 = 0x00390040, (11644473600 + 1772539200) * 10**7
        add(
            folder,
            header,
            texts | {"0C1F": "office@example.org"},
            [sent_in_march_2026, (0x340D0003, 0x40000)],
        )

    add_message("", 32, subject, body)
    for stream in ("0002", "0003", "0004"):
        writer.addEntry(f"__nameid_version1.0/__substg1.0_{stream}0102", b"")
    for number, (name, data) in enumerate(dict(attachments).items()):
        add(folder := f"__attach_version1.0_#{number:08X}/", 8, {"3707": name}, [(0x37050003, 1)])
        writer.addEntry(f"{folder}__substg1.0_37010102", data)
    if forwarded:
        add(folder := f"__attach_version1.0_#{len(attachments):08X}/", 8, {}, [(0x37050003, 5)])
        add_message(f"{folder}__substg1.0_3701000D/", 24, *forwarded)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def bare_outlook(streams, numbers):
    """Both are by the property's tag, which ends in its type."""
    from extract_msg import OleWriter

    writer, rows = OleWriter(), (struct.pack("<IIq", tag, 6, value) for tag, value in numbers.items())
    writer.addEntry("__properties_version1.0", bytes(32) + b"".join(rows))
    for tag, data in streams.items():
        writer.addEntry(f"__substg1.0_{tag}", data)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def locked_pdf(text, password, attachments=()):
    return pdf(text, attachments, encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw=password, owner_pw="owner")
