"""Which legacy encoding a text is in, when it is not Unicode and does not say.

chardet tells prose apart well, but takes a bank statement's pound signs for Thai or Russian. So it has to
make its case against the encoding of this machine's language.
"""

import locale
import re

_BY_LANGUAGE = {
    language: encoding
    for encoding, languages in {
        "cp1250": "bs cs hr hu pl ro sk sl sq",
        "cp1251": "be bg mk ru sr uk",
        "cp1253": "el",
        "cp1254": "az tr",
        "cp1255": "he",
        "cp1256": "ar fa ur",
        "cp1257": "et lt lv",
        "cp1258": "vi",
        "cp874": "th",
        "cp932": "ja",
        "cp949": "ko",
        "cp950": "zh_TW zh_HK",
        "gb18030": "zh",
    }.items()
    for language in languages.split()
}
_IN_USE = {*_BY_LANGUAGE.values(), "cp1252", "cp850", "cp866", "euc_jp", "iso8859_2", "koi8_r", "mac_roman"}
_SAMPLE = 50_000
_GARBLED = re.compile(
    r"\ufffd|[À-ÿ]{3}|[¡-ÿ†‡‰‹›ˆ˜ƒ‚„]{4}|[^\W\d][¡-¬®-³¶¸-¿‚„†‡‰‹›ˆ˜ƒ”]+[^\W\d]|[a-z][\u0370-\u0e7f]"
)
"""What the wrong encoding gives: runs of accents, symbols inside words, or two alphabets in one word."""
_LEAD, _SURE = 1.1, 0.1
"""In chardet's confidence: how far a guess must lead the locale's encoding, and when it counts by itself."""


def by_locale() -> str:
    system = locale.getencoding()
    if system.startswith("cp") and system != "cp65001":
        return system
    language = locale.getlocale()[0] or ""
    return _BY_LANGUAGE.get(language) or _BY_LANGUAGE.get(language[:2], "cp1252")


def likeliest(data: bytes) -> str:
    own, sample = by_locale(), _sample(data)
    garbled = _GARBLED.search(sample.decode(own, "replace"))
    if not garbled and sum(byte > 127 for byte in set(sample)) < 3:
        return own
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, compat_names=False, include_encodings=_IN_USE)
    best, confidence = guesses[0]["encoding"], guesses[0]["confidence"]
    to_beat = max((one["confidence"] for one in guesses if one["encoding"] == own), default=0)
    return best if best and confidence > _LEAD * to_beat and (garbled or confidence > _SURE) else own


def _sample(data: bytes) -> bytes:
    """From the line in which ASCII first ends, however far down that is."""
    if not (first := re.search(rb"[\x80-\xff]", data)):
        return b""
    start = max(data.rfind(b"\n", 0, first.start()) + 1, first.start() - 400)
    sample = data[start : start + _SAMPLE]
    # A character of two bytes must not be cut.
    return sample if len(sample) < _SAMPLE else sample.rpartition(b"\n")[0] or sample
