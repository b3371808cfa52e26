"""Telling passages of data from prose."""

import json

import pytest
from flowtrust.text.prose import is_data

SHOP = {"name": "Marn Bakery", "wifi": False, "review": "Good bread. Slow service, though!" * 9}


@pytest.mark.parametrize(
    "passage",
    [
        json.dumps(SHOP),
        json.dumps([SHOP], indent=2),
        str(SHOP),
        "Our ports\n\n| service | port |\n|---|---|\n| web | 8000 |\n| admin | 9090 |",
        "service,port\r\nweb,8000\r\nadmin,9090\r\n",
        "service\tport\nweb\t8000",
        "service  port\nweb      8000",
        "web:\n  port: 8000\n  timeout: 5 seconds",
        "[web]\nport = 8000",
        "<shop><name>Marn Bakery</name></shop>",
    ],
)
def test_data(passage):
    assert is_data([passage])


@pytest.mark.parametrize(
    "passages",
    [
        [],
        [""],
        ["Note: the dam holds 1,200,000 tonnes of water."],
        ["[1] The dam was finished in 1962"],
        ["The dam holds 1,200 tonnes of water and\nwas finished in 1962 by\nIlse Korda"],
        ["The dam stands on the river Senn, north of Marn.", "| built | 1962 |"],
        ["A snippet cut short: it goes on and on, " * 6],
    ],
)
def test_prose(passages):
    assert not is_data(passages)
