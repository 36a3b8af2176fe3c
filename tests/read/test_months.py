from retrieval.text.months import COMMON_LANGUAGES, INFORMAL, OTHER_LANGUAGES, months, names_in


def test_the_names_that_are_always_tried_are_babels():
    expected = {}
    for language in OTHER_LANGUAGES:
        expected |= names_in(language, "wide")
    for language in COMMON_LANGUAGES:
        expected |= names_in(language, "wide", "abbreviated")
    assert months("") == expected | INFORMAL


def test_a_page_adds_the_names_of_its_own_language():
    assert months("hr")["listopad"] == 10 and months("pl")["listopad"] == 11
    assert months("xx") == months("")
