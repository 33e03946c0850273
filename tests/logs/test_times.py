import pytest

from turnproof.logs.times import AmbiguousDate, Clock
from turnproof.wire.values import Malformed


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05T14:30:00Z",
        "2024-03-05 17:30+03:00",
        "2024/03/05 14:30",
        "05.03.2024 14:30",
        "5.3.24, 14:30:00",
        "05.03.2024 17:30 МСК",
        "5 марта 2024 г. в 14:30",
        "March 5, 2024 2:30 PM",
        "1709649000",
        "1709649000000",
        "1709649000000000000",
        "45356,6041666667",
    ],
)
def test_spellings_of_one_moment(text):
    assert Clock().instant(text).timestamp() == 1709649000


def test_other_dates_tell_the_order_of_day_and_month():
    assert Clock(["25/03/2024"]).read("01/02/2024").month == 2
    assert Clock(["03/25/2024"]).read("01/02/2024").month == 1
    with pytest.raises(AmbiguousDate):
        Clock(["03/04/2024"]).read("01/02/2024")


@pytest.mark.parametrize("text", ["yesterday", "14:30", "32.01.2024", "9" * 30, "2024-03-05 10:00+99:00"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(Malformed, match="cannot read the date"):
        Clock().read(text)
