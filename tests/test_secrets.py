"""Which values are secrets, and that nothing else is masked."""

import base64

import pytest
from support import write

from unearned.system import secrets

TOKEN = "madeup4711"
HEADER = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(secrets, "_known", [])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", TOKEN),
        ("db_password", TOKEN),
        ("SIGNING_KEY", f"first line of it\n{TOKEN}\n"),
        ("DATABASE_URL", f"postgres://app:{TOKEN}@db.invalid/a"),
        ("DATABASE_URL", "postgres://app:madeup%34711@db.invalid/a"),
        ("http.https://git.invalid/.extraheader", f"AUTHORIZATION: basic {HEADER}"),
        ("credential.helper", f'!f() {{ echo "password={TOKEN}"; }}; f'),
    ],
)
def test_the_secret_in_a_setting_is_masked(name, value):
    secrets.learn_settings([(name, value)])
    assert secrets.masked(f"it said {TOKEN}.") == "it said ***."


@pytest.mark.parametrize(
    "line",
    [
        f"API_KEY={TOKEN}",
        f'export API_KEY="{TOKEN}"\r',
        f"//index.invalid/:_authToken={TOKEN}",
        f"machine a.invalid login me password {TOKEN}",
        f'{{"client_secret": "{TOKEN}"}}',
    ],
)
def test_the_secret_in_a_file_is_masked(line):
    secrets.learn_files([str(write("settings", f"# mine\n{line}\n"))])
    assert secrets.masked(f"it said {TOKEN}.") == "it said ***."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TOKENIZER", "wordpiece"),
        ("USE_TOKEN", "true"),
        ("SSH_ASKPASS", "/bin/sh"),
        ("A", "plain one"),
    ],
)
def test_an_ordinary_value_is_left(name, value):
    secrets.learn_settings([(name, value)])
    assert secrets.masked(value) == value


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://me:pw@a.invalid/b", "at https://***@a.invalid/b"),
        ("ssh://git@a.invalid/b", "ssh://git@a.invalid/b"),
        ("https://a.invalid/b@v1", "https://a.invalid/b@v1"),
    ],
)
def test_the_login_of_any_url_is_masked(text, shown):
    assert secrets.masked(text) == shown
