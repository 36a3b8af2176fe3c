"""The names of the months, folded. They come from Babel, whose data is slow to load and large."""

from functools import cache

from retrieval.text.languages import ENGLISH
from retrieval.text.terms import alike, fold

COMMON_LANGUAGES = ("pt", "nl", "it", "es", "fr", "de", ENGLISH)
"""Always tried, since a receipt has too few words to show its language."""
OTHER_LANGUAGES = ("ar", "cs", "da", "fi", "hu", "id", "nb", "pl", "ro", "ru", "sv", "tr")
"""Of these only the full names are always tried, since their short ones are words elsewhere."""
INFORMAL = {"sept": 9, "maerz": 3, "mrz": 3}
_ALWAYS_TRIED = (
    """ene enero gen gennaio ianuarie jan janeiro januar januari january janv janvier leden ledna ocak
    styczen stycznia tammikuu tammikuuta январь января يناير""",
    """feb febbraio febrero februar februari februarie february fev fevereiro fevr fevrier helmikuu
    helmikuuta lutego luty subat unor unora февраль февраля فبراير""",
    """brezen brezna maaliskuu maaliskuuta maart maerz mar marca march marcius marco maret mars mart martie
    marts marz marzec marzo mrt mrz март марта مارس""",
    """abr abril apr april aprile aprilie aprilis avr avril duben dubna huhtikuu huhtikuuta kwiecien
    kwietnia nisan апрель апреля ابريل""",
    """kveten kvetna mag maggio mai maio maj maja majus may mayis mayo mei toukokuu toukokuuta маи мая مايو""",
    """cerven cervna czerwca czerwiec giu giugno haziran iunie juin jun june junho juni junio junius
    kesakuu kesakuuta июнь июня يونيو""",
    """cervence cervenec heinakuu heinakuuta iulie juil juillet jul julho juli julio julius july lipca
    lipiec lug luglio temmuz июль июля يوليو""",
    """ago agosto agustos agustus aout aug august augusti augustus augusztus elokuu elokuuta sierpien
    sierpnia srpen srpna август августа اغسطس""",
    """eylul sep sept september septembre septembrie septiembre set setembro settembre syyskuu syyskuuta
    szeptember wrzesien wrzesnia zari сентябрь сентября سبتمبر""",
    """ekim lokakuu lokakuuta oct october octobre octombrie octubre okt oktober ott ottobre out outubro
    pazdziernik pazdziernika rijen rijna октябрь октября اكتوبر""",
    """kasim listopad listopada listopadu marraskuu marraskuuta noiembrie nov november novembre novembro
    noviembre ноябрь ноября نوفمبر""",
    """aralik dec december decembre decembrie desember dez dezember dezembro dic dicembre diciembre grudnia
    grudzien joulukuu joulukuuta prosince prosinec декабрь декабря ديسمبر""",
)
"""From January on. A test holds them equal to Babel's."""


@cache
def months(language: str) -> dict[str, int]:
    """Each name that a page in this language may use, with its month's number."""
    known = {name: number for number, names in enumerate(_ALWAYS_TRIED, 1) for name in names.split()}
    if language in ("", ENGLISH):
        return known
    return known | names_in(language, "wide", "abbreviated") | INFORMAL


def names_in(language: str, *widths: str) -> dict[str, int]:
    from babel import Locale, localedata

    contexts = Locale(language).months.values() if localedata.exists(language) else ()
    return {
        alike(fold(name)).rstrip("."): number
        for context in contexts
        for width in widths
        for number, name in context[width].items()
    }
