"""Mail, Evernote exports, saved pages, ZIP archives and PDFs' attachments, as readers give them."""

import base64
import io
import os
import quopri
import random
import struct
import unicodedata
import zipfile
import zlib

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from retrieval.errors import Unreadable
from retrieval.indexing.extract import Extractor, Room
from retrieval.read.members import by_name, held
from retrieval.settings import IGNORED
from tests.support.containers import bare_outlook, evernote, mbox, message, outlook, pdf, zipped


@pytest.fixture
def reader(tmp_path):
    (home := tmp_path / "home").mkdir()
    reader = Extractor("", home)
    yield reader
    reader.close()
    assert not [*home.glob("unpacked/*")]


@pytest.fixture
def listed(reader):
    def listed(path):
        batches = reader.listed(path, Room.of(str(path), 0), IGNORED)
        return {one.name: one for batch in batches for one in batch}

    return listed


def noise(size=80):
    picture = Image.frombytes("RGB", (size, size), random.Random(0).randbytes(3 * size * size))
    picture.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def multipart(kind, *parts):
    opening = f'Content-Type: multipart/{kind}; boundary="{kind}"\n\n'.encode()
    return (
        opening + b"".join(f"--{kind}\n".encode() + part + b"\n" for part in parts) + f"--{kind}--\n".encode()
    )


def encoded(headers, data):
    return f"{headers}\nContent-Transfer-Encoding: base64\n\n".encode() + base64.encodebytes(data)


@pytest.mark.parametrize("suffix", [".eml", ".emlx", ".msg"])
def test_a_message_has_its_headers_body_and_attachments(suffix, write, reader, text_of, listed):
    parts = "Your order", "The trampoline is on its way.", {"papers.pdf": pdf("galvanised augers")}
    data = outlook(*parts) if suffix == ".msg" else message(*parts)
    if suffix == ".emlx":
        data = b"%d  \n%s<plist>flags</plist>" % (len(data), data)
    path = write(f"a{suffix}", data)
    about, text = reader.describe(path), text_of(path)
    assert (about.title, about.author, about.date) == ("Your order", "Harbour Office", "2026-03-03")
    assert "From: Harbour Office <office@example.org>" in text and "Date: 2026-03-03" in text
    assert text.endswith("The trampoline is on its way.") and "Attached: papers.pdf" in text
    assert [*listed(path)] == ["papers.pdf"]
    assert text_of(path / "papers.pdf") == "galvanised augers"
    assert reader.render(path, 1, 200).min() < 200


@pytest.mark.parametrize(
    ("subject", "headers", "body", "expected"),
    [
        (b"=?utf-8?Q?K=C3?=\r\n =?utf-8?Q?=A4se?=", "text/plain", "Käse".encode(), "Käse"),
        ("Käse".encode(), "text/plain; charset=iso-8859-1", "Käse".encode(), "Käse"),
        ("=?utf-8?Q?=C3=A4?= C:\\users ж".encode(), "text/plain", "ä C:\\users ж".encode(), "ä C:\\users ж"),
        (b"K\xe4se \x80", "text/plain; charset=iso-8859-1", b"K\xe4se \x80", "Käse €"),
        ("сыр".encode("koi8-r"), "text/plain; charset=KOI8-R", "сыр".encode("koi8-r"), "сыр"),
        (
            b"=?ks_c_5601-1987?B?xKHB7g==?=",
            "text/html; charset=ks_c_5601-1987",
            "치즈".encode("cp949"),
            "치즈",
        ),
        (
            b"=?ISO-2022-JP?B?GyRCP149cRsoQg==?=",
            "text/plain; charset=iso-2022-jp",
            "図書".encode("iso2022_jp"),
            "図書",
        ),
        (
            b"=?x-unknown?Q?cheddar?=",
            "text/plain; charset=x-unknown; format=flowed; delsp=yes",
            b"ched \r\ndar",
            "cheddar",
        ),
    ],
)
def test_mail_is_decoded_however_it_was_written(subject, headers, body, expected, write, text_of):
    path = write("a.eml", b"Subject: " + subject + f"\r\nContent-Type: {headers}\r\n\r\n".encode() + body)
    assert text_of(path).split("\n\n") == [expected, expected]


@pytest.mark.parametrize("suffix", [".eml", ".mbox", ".enex"])
def test_mail_reads_the_same_however_it_was_saved(suffix, write, text_of, listed):
    mail, note = message("Käse", "Grüße\nvom Hafen"), ("Käse", "<div>Grüße</div>", {})
    text = {".eml": mail, ".mbox": mbox(mail, mail), ".enex": evernote(note, note)}[suffix].decode()
    ways = [text.replace("\n", end).encode() for end in ("\n", "\r\n", "\r", "\r\r\n")]
    ways += [text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")]
    ways.append(text.replace("UTF-8", "ISO-8859-1").replace("<note>", '<note id="1">').encode("latin-1"))
    paths = [write(f"{number}{suffix}", data) for number, data in enumerate(ways)]
    first, *rest = ({name: text_of(path / name) for name in listed(path) or [""]} for path in paths)
    assert all("Käse" in one and "Grüße" in one for one in first.values()) and rest == [first] * len(rest)


def test_a_message_is_read_under_the_suffix_of_another_kind(write, text_of):
    for name, make in {"a.msg": message, "a.mbox": message, "a.eml": outlook}.items():
        assert text_of(write(name, make("Order", "walrus"))).endswith("walrus")
    with pytest.raises(Unreadable, match="not a mailbox"):
        text_of(write("Inbox", "Todo: walrus"))


@pytest.mark.parametrize(
    ("tag", "body", "numbers", "expected"),
    [
        ("1000001E", "сыр".encode("cp1251"), {0x3FFD0003: 1251}, "сыр"),
        ("1000001E", "сыр".encode("cp1251"), {0x3FDE0003: 1251}, "сыр"),
        ("1000001E", "Käse “5 €”".encode("cp1252"), {0x3FFD0003: 65001}, "Käse “5 €”"),
        ("10130102", "<p>сыр".encode("koi8-r"), {0x3FDE0003: 20866}, "сыр"),
        ("10130102", "<p>図書".encode("iso2022_jp"), {0x3FDE0003: 50220}, "図書"),
        ("1013001F", "<p>сыр".encode("utf-16-le"), {}, "сыр"),
    ],
)
def test_an_outlook_body_is_read_in_its_code_page(tag, body, numbers, expected, write, text_of):
    assert text_of(write("a.msg", bare_outlook({"001A001E": b"IPM.Note", tag: body}, numbers))) == expected


def test_what_programs_leave_in_a_message_is_no_problem(write, reader, text_of, listed):
    parts = (
        multipart("alternative", b"\nwalrus", b"Content-Type: text/x-amp-html\n\n<p>walrus"),
        b'Content-Type: text/x-moz-deleted; name="Deleted: a.pdf"\n\nYou deleted an attachment',
        encoded('Content-Type: application/pkcs7-mime; name="deed.p7m"', b"sealed"),
    )
    path = write("a.eml", multipart("mixed", *parts))
    assert text_of(path) == "Attached: deed.p7m\n\nwalrus" and not reader.describe(path).damage


def test_one_alternative_is_shown_and_the_attachments_of_all_are_kept(write, text_of, listed):
    """Apple Mail puts attachments between the pieces of the HTML."""
    name = "Content-Type: application/pdf\nContent-Disposition: inline; filename*=utf-8''pl%C3%A4ne.pdf"
    rich = multipart(
        "mixed",
        b"Content-Type: text/html\n\n<p>Before <img src='http://example.org/a.png'></p>",
        encoded(name, pdf("plans")),
        encoded("Content-Type: image/png\nContent-ID: <photo>", noise()),
        encoded("Content-Type: image/png\nContent-ID: <icon>", noise(4)),
        b"Content-Type: text/html\n\n<p>after</p>",
    )
    path = write("a.eml", multipart("alternative", b"\nBefore after", rich))
    assert text_of(path) == "Attached: pläne.pdf\n\nBefore\n\nafter"
    assert [*listed(path)] == ["pläne.pdf", "attachment.png"]
    stub = multipart(
        "alternative", b"\nThe whole of the news is here.", b"Content-Type: text/html\n\n<p>Hi</p>"
    )
    assert text_of(write("b.eml", stub)) == "The whole of the news is here."


def test_an_attachment_is_read_by_the_type_and_encoding_that_the_message_declares(write, text_of, listed):
    parts = (
        encoded('Content-Type: application/applefile; name="Scan 3.4.2026"', b"fork"),
        encoded('Content-Type: application/pdf; name="Scan 3.4.2026"', pdf("walrus")),
        encoded(
            'Content-Type: text/plain; charset=koi8-r; name="=?utf-8?Q?=C3=A4.txt?="', "сыр".encode("koi8-r")
        ),
        encoded("Content-Type: text/html; charset=koi8-r; name*=utf-8''ö.html", "<p>чай".encode("koi8-r")),
        encoded("Content-Type: application/octet-stream; name=Annex", pdf("seal")),
        encoded("Content-Type: text/plain; charset=latin1; name=b.pdf", pdf("otter", deflate=True)),
        encoded("Content-Type: text/plain; charset=latin1; name=c.txt", b"as it was\r\n"),
    )
    path = write("a.eml", multipart("mixed", *parts))
    assert {name: text_of(path / name) for name in listed(path)} == {
        "Scan 3.4.2026.pdf": "walrus",
        "ä.txt": "сыр",
        "ö.html": "чай",
        "Annex.pdf": "seal",
        "b.pdf": "otter",
        "c.txt": "as it was",
    }
    assert listed(path)["c.txt"].size == len(b"as it was\r\n")


def test_a_forwarded_message_is_a_member(write, text_of):
    inner = message("Plans: a/b", "walrus", {"a.txt": b"narwhal"})
    kind = "Content-Type: message/rfc822"
    quoted = f"{kind}\nContent-Transfer-Encoding: quoted-printable\n\n".encode() + quopri.encodestring(inner)
    for part in (f"{kind}\n\n".encode() + inner, encoded(kind, inner), quoted):
        path = write("a.eml", multipart("mixed", b"\nSee below", part))
        assert text_of(path / "Plans a b.eml" / "a.txt") == "narwhal"
    path = write("a.msg", outlook("Fwd", "See below", forwarded=("Plans", "walrus")))
    assert text_of(path / "Plans.msg").endswith("walrus")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("name", "parting"),
    [
        ("Takeout.mbox", b"From 1790000000000000000@xxx Tue Mar 03 09:15:00 +0000 2026"),
        ("mbox", b"From office@example.org Tue Mar  3 09:15:00 2026"),
        ("Acme Inc. 2026", b"From "),
    ],
)
def test_a_mailbox_is_parted_into_its_messages(name, parting, line_end, write, text_of, listed):
    messages = [
        message("Weekend", "Fog.\n\nFrom 10:30 on\nNote: it lifts.\n>From the pier"),
        b"X-Mozilla-Status: 0009\n" + message("Deleted", "gone"),
        message("Weekend", "Sun."),
    ]
    write("Acme Inc. 2026.msf", "")
    path = write(name, b"".join(parting + b"\n" + one + b"\n" for one in messages).replace(b"\n", line_end))
    first, second = listed(path)
    assert (first, second) == ("2026-03-03 Weekend.eml", "2026-03-03 Weekend (2).eml")
    assert text_of(path / first).endswith("From 10:30 on\nNote: it lifts.\nFrom the pier")
    assert text_of(path / second).endswith("Sun.")
    assert listed(write(name, "")) == {}


def test_evernote_notes_are_members_unless_there_is_one(write, reader, text_of, listed):
    secret = "<en-crypt>U2FsdGVk</en-crypt>"
    chutney = "Jam &amp; co", f"<div>Simmer the <b>tamarind</b></div>{secret}", {"a.pdf": pdf("jars")}
    path = write("a.enex", evernote(("Tags", "a </note> and a \x01 fault", {}), chutney))
    assert [*listed(path)] == ["Tags.enex", "Jam & co.enex"]
    for note in (path / "Jam & co.enex", write("b.enex", evernote(chutney))):
        about = reader.describe(note)
        assert (about.title, about.tags, about.date) == ("Jam & co", ("food",), "2026-02-10")
        assert text_of(note).endswith("Simmer the tamarind") and text_of(note / "a.pdf") == "jars"
    assert "incomplete" in reader.describe(write("c.enex", path.read_bytes()[:-100])).damage


def test_a_saved_page_shows_its_frames_and_pictures(write, reader):
    page = "<meta charset=windows-1251><title>Кресло</title><p>Плетёное</p><img src='../a.png'>"
    parts = (
        encoded("Content-Type: text/html\nContent-Location: http://example.org/b/c", page.encode("cp1251")),
        b"Content-Type: text/css\n\np {color: red}",
        encoded("Content-Type: image/png\nContent-Location: http://example.org/a.png", noise()),
        b"Content-Type: text/html\n\n<a-b><template shadowmode=open><p>frame</p></template></a-b>",
    )
    path = write("a.mht", multipart("related", *parts))
    (shown,) = reader.pages(path, 1, 9)
    assert (reader.describe(path).title, shown.text, shown.pictorial) == ("Кресло", "Плетёное\n\nframe", True)


def with_raw_name(name, extra=b""):
    buffer, entry = io.BytesIO(), zipfile.ZipInfo("#" * len(name))
    entry.extra = extra
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(entry, "walrus")
    return buffer.getvalue().replace(b"#" * len(name), name)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Größe/résumé.txt", "utf-8"),
        ("Größe/résumé.txt", "cp850"),
        ("Отчёт за май.txt", "cp866"),
        ("資料/予定表.txt", "cp932"),
        ("회의록.txt", "cp949"),
        ("会议纪要总结.txt", "gbk"),
    ],
)
def test_names_in_a_zip_are_decoded(name, encoding, write, text_of, listed):
    raw = (unicodedata.normalize("NFD", name) if encoding == "utf-8" else name).encode(encoding)
    path = write("a.zip", with_raw_name(raw))
    assert [*listed(path)] == [name] and text_of(path / name) == "walrus"


def test_names_in_a_zip_follow_the_locale(write, listed, monkeypatch):
    monkeypatch.setattr("retrieval.read.code_pages.by_locale", lambda: "cp1250")
    assert [*listed(write("a.zip", with_raw_name("Załącznik.txt".encode("cp852"))))] == ["Załącznik.txt"]


def test_a_zip_may_carry_its_names_twice(write, listed):
    raw, name = "łąka.txt".encode("cp852"), "łąka.txt".encode()
    extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(raw)) + name
    assert [*listed(write("a.zip", with_raw_name(raw, extra)))] == ["łąka.txt"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_lists_what_a_person_put_in_it(method, write, text_of, listed):
    names = ["a/", "a\\b.txt", "__MACOSX/a/b.txt", "a/.DS_Store", "../../up.txt", "/a", "clip.mp4"]
    path = write("a.zip", zipped(dict.fromkeys(names, "walrus"), method))
    assert {name: bool(one.digest) for name, one in listed(path).items()} == {
        "a/b.txt": True,
        "up.txt": True,
        "a (2)": False,
        "clip.mp4": False,
    }
    assert text_of(path / "up.txt") == "walrus"


def test_a_bad_member_costs_no_other(write, listed):
    data = bytearray(
        zipped({"locked.txt": "secret", "torn.txt": "walrus", "good.txt": "fine"}, zipfile.ZIP_STORED)
    )
    data[data.index(b"PK\x01\x02") + 8] |= 1
    found = listed(write("a.zip", bytes(data).replace(b"walrus", b"walrux")))
    assert [str(one.failure or "")[:7] for one in found.values()] == ["locked ", "damaged", ""]


def test_a_zip_bomb_is_refused_before_anything_is_unpacked(write, reader, listed):
    data = zipped({f"{n}.txt": "walrus" for n in range(3)}, zipfile.ZIP_STORED)
    huge = data.replace(struct.pack("<II", 6, 6), struct.pack("<II", 6, 900 * 2**20))
    with pytest.raises(Unreadable, match="too large once unpacked: the limit for this file is 1,024 MB"):
        listed(write("a.zip", huge))
    with pytest.raises(Unreadable, match="the limit is 2 files inside"):
        list(reader.listed(write("b.zip", data), Room(2, 100), ()))


def test_a_pdf_holds_attachments_and_files_pinned_to_its_pages(write, text_of, listed):
    with pymupdf.open("pdf", pdf("cover", {"C:\\plans\\plan": pdf("easement")})) as file:
        file[0].add_file_annot((50, 50), b"paddock", "note.txt")
        path = write("a.pdf", file.tobytes())
    assert {name: text_of(path / name) for name in listed(path)} == {
        "plan.pdf": "easement",
        "note.txt": "paddock",
    }
    with pytest.raises(Unreadable, match=r"no longer in a\.pdf"):
        text_of(path / "other.txt")


@settings(max_examples=150)
@given(st.lists(st.text("aA./\\:\0 é", max_size=6) | st.text(max_size=300), max_size=6))
def test_any_names_become_distinct_paths_beneath_the_container(names):
    given_names = [*by_name(held(name, b"") for name in names)]
    assert len({name.casefold() for name in given_names}) == len(names)
    for name in given_names:
        assert os.path.normpath(f"/a/{name}").replace(os.sep, "/") == f"/a/{name}" and "\0" not in name
        assert not any(other.startswith(f"{name}/") for other in given_names)
        assert all(len(part.encode()) < 255 for part in name.split("/"))


@pytest.mark.parametrize("suffix", [".eml", ".mbox", ".enex", ".zip", ".mht"])
def test_damaged_containers_are_read_or_refused_in_words(suffix, write, reader, listed):
    """Only a library may give up on a file. A fault of the project's own parsing would show as "damaged"."""
    mail = message("Käse", "walrus", {"ä.txt": b"narwhal"})
    whole = {
        ".eml": mail,
        ".mbox": mbox(mail, mail),
        ".enex": evernote(*[("a", "<p>walrus</p>", {"a.txt": b"narwhal"})] * 2),
        ".zip": zipped({"ä.txt": "walrus"}),
        ".mht": multipart("related", b"Content-Type: text/html; charset=utf-8\n\n<img src=a>walrus"),
    }[suffix]
    dice, read = random.Random(suffix), 0
    for attempt in range(80):
        data = bytearray(whole)
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(data))
            data[at : at + dice.randrange(4)] = dice.choice(
                [b"", b"\n", b"=?", b"\xff", b"\0", b"<", b"*=", b'"']
            )
        path = write(f"{attempt}{suffix}", bytes(data))
        try:
            for one in (path, *(path / name for name, member in listed(path).items() if member.digest)):
                "".join(
                    [reader.describe(one).title, *(page.text for page in reader.pages(one, 1, 9))]
                ).encode()
            read += 1
        except Unreadable as error:
            assert suffix == ".zip" or error.__cause__ is None, bytes(data)
    assert read
