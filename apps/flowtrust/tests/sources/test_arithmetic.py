import pytest
from flowtrust.sources.arithmetic import worked_out


@pytest.mark.parametrize(
    ("claim", "given", "equation"),
    [
        ("It comes to €47.", "A seat is €35 and a bag 12 euros.", "€35 + 12 euros = €47."),
        ("You save $25.", "It is $35 online, or $60.", "$60 - $35 = $25."),
        ("That is $42.", "Each is $14. I need three.", "three x $14 = $42."),
        ("You pay $64.", "It is $80, with 20% off.", "$80 less 20% = $64."),
        ("For two years.", "The cover lasts 24 months.", "24 months = two years."),
        ("It shuts at 6 pm.", "Open 9:0-18:0", "18:0 = 6 pm."),
        ("It takes 90 minutes.", "From 10:15 until 11:45.", "From 10:15 to 11:45 = 90 minutes."),
        ("By 3 April.", "Sent on March 20, due in 14 days.", "March 20 + 14 days = 3 April."),
    ],
)
def test_a_number_that_follows_is_worked_out(claim, given, equation):
    assert worked_out(claim, given) == [equation]


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("It comes to €48.", "A seat is €35 and a bag €12."),
        ("It is fourteen dollars.", "It is 14 euros."),
        ("It comes to $47.", "A seat is €35 and a bag €12."),
        ("It weighs 47 kg.", "It is 35 cm by 12 cm."),
        ("On January 24, 2021.", "date: 2022-01-24"),
        ("It shuts at 6 am.", "It shuts at 18:00."),
        ("On 31 February.", "0 of 0, on 2024-19-39"),
    ],
)
def test_one_that_does_not_gets_no_help(claim, given):
    assert worked_out(claim, given) == []
