from datetime import date

import pytest

from hebbflow_agents.reader.dates import periods
from hebbflow_agents.reader.labels import LANGUAGES

SUNDAY = date(2025, 3, 9)


def days(text, language, **options):
    found = periods(text, language, SUNDAY, **options)
    return [tuple(date.fromordinal(day).isoformat() for day in period) for period in found]


@pytest.mark.parametrize(
    ("language", "text", "first", "last"),
    [
        ("es", "Vendí el kayak ayer.", "2025-03-08", "2025-03-08"),
        ("es", "Me mudé en mayo de 2024.", "2024-05-01", "2024-05-31"),
        ("de", "Mein Termin ist am 14. März 2025.", "2025-03-14", "2025-03-14"),
        ("fr", "Je te le rappellerai demain.", "2025-03-10", "2025-03-10"),
        ("pt", "A consulta é amanhã.", "2025-03-10", "2025-03-10"),
        ("it", "Ho traslocato 2 settimane fa.", "2025-02-20", "2025-02-26"),
        ("ru", "Я продал каяк вчера.", "2025-03-08", "2025-03-08"),
        ("ja", "明日は歯医者です。", "2025-03-10", "2025-03-10"),
        ("zh", "我昨天卖了皮划艇。", "2025-03-08", "2025-03-08"),
        ("ko", "내일 치과에 가요.", "2025-03-10", "2025-03-10"),
    ],
)
def test_a_phrase_in_another_language_names_its_days(language, text, first, last):
    assert days(text, language) == [(first, last)]


def test_a_promised_weekday_is_the_next_one():
    assert days("Te lo recuerdo el viernes.", "es", ahead=True) == [("2025-03-14", "2025-03-14")]


@pytest.mark.parametrize(
    ("language", "text"),
    [("de", "Das ist so schön."), ("es", "Cuesta 2000 euros."), ("es", "Me gusta el mar.")],
)
def test_what_only_looks_like_a_date_names_nothing(language, text):
    assert days(text, language) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_that_the_reader_knows_can_be_asked_for(language):
    assert days("...", language) == []
