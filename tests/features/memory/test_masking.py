import base64
import random

import pytest

from soulchain.features.memory.masking import mask
from soulchain_protocol.token import Token

CHANCE = "Zq7xP2mK9vRt4LwB8nYc3HdF6sJa1GuE5oTi"
HEX = "3f2a9c0d41b7e65588aa90cc12de34f0"


@pytest.mark.parametrize(
    ("sentence", "secret", "kind"),
    [
        ("export WEATHER_API_KEY={} and go", "sk-" + "Zq7" * 14, "key"),
        ("Use {} for the repository", "ghp_" + CHANCE, "key"),
        ("Nimm {}, bitte", "sk-ant-api03-" + CHANCE + "_x-AA", "key"),
        ("The id is {}.", "AKIA" + "ABCDEFGH23456789", "key"),
        ("Here you go: {}", CHANCE, "key"),
        ("My key for the weather service is {}.", HEX, "key"),
        ("Der Schlüssel lautet {}", HEX, "key"),
        ("The token is {}", "123e4567-e89b-12d3-a456-426614174000", "key"),
        ('{{"api_key": {}, "city": "Bonn"}}', '"open sesame"', "key"),
        ("Send Authorization: Basic {} along", "YWRhOnNlY3JldA==", "token"),
        ("It gave {} back", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmVk", "token"),
        ("https://example.org/bot{}/getMe", "123456789:" + CHANCE[:35], "token"),
        ("https://example.org/feed?access_token={}&city=Bonn", HEX, "token"),
        ("https://hooks.slack.com/services/{}", "T000/B000/" + CHANCE[:24], "token"),
        ("postgres://ada:{}@db/main", "p@ss", "password"),
        ("curl -u ada:{} example.org", "sesame", "password"),
        ("My password is {}.", "sunshine", "password"),
        ("The password for my old router is {}, I think", "Tr0ub4dor&3", "password"),
        ("I changed my password to {} today", "hunter22", "password"),
        ("Mein WLAN-Passwort lautet {}", "Sonnenblume", "password"),
        ("Das Kennwort fürs Konto ist jetzt {}", "„rote Rosen“", "password"),
        ("DB_PASS={}\nDB_HOST=db", "sesame", "password"),
        ("My wifi password: {}. Keep it.", "correct horse battery staple", "password"),
        ("the password's {}", "hunter2", "password"),
        ("mysql -u root -p{} shop", "S3cret!x", "password"),
        ("Mein Token: {}", "abcDEFghiJKLmnoPQRstu", "key"),
        ("SECRET={}", "changeme", "key"),
        ("{} is my API key", HEX, "key"),
        ("You can log in with anna / {}", "Xk9#mPq2", "password"),
        ("Sign in as anna@example.org and {}.", "tulip2024", "password"),
        ("The login for the router is admin:{}", "tulip2024", "password"),
        ("The credentials are anna / {}, I think", "sunshine", "password"),
        ("Melde dich mit anna / {} an", "Tulpe2024", "password"),
        ("Zugangsdaten: anna/{}", "Sonnenblume", "password"),
        ("the wifi is {}", "sunflower42", "password"),
        ("the wifi is {}", "sunshine", "password"),
        ("Our Wi-Fi at the cabin is {}, by the way", "butterfly", "password"),
        ("wifi: {}\ncheckout: 11", "Chocolate", "password"),
        ("the guest wifi is {} if you need it", '"blue horse"', "password"),
        ("Das WLAN ist {}.", "Sonnenblume", "password"),
        ("My Netflix login is {}", "elephant", "password"),
        ("The door code is {}.", "4711#", "password"),
        ("the combination to the gun safe is {}", "12-34-56", "password"),
        ("The code for the gate is {}, tell Anna", "tulip", "password"),
        ("Der Türcode lautet {}", "0815", "password"),
        ("The wifi at home is HomeNet / {}.", "sunflower42", "password"),
        ("Der WLAN-Schlüssel ist {}", "38271946503827194650", "password"),
        ("user anna, pass: {}", "tulip2024", "password"),
        ("Use {} as the password", "tulip2024", "password"),
        ("{} ist mein neues Passwort", "Tulpe2024!", "password"),
        ("To unlock the laptop, type '{}' and wait", "Summer#2024", "password"),
        ("You need the password? Try {}.", "xK9mP2qL", "password"),
        ("Meine PIN ist {}.", "4711", "password"),
        ("Take {} for it", "-----BEGIN RSA PRIVATE KEY-----\nMIIE\nab==\n-----END RSA PRIVATE KEY-----", "private key"),
        ("{}\nwas cut off", f"-----BEGIN PRIVATE KEY-----\n{CHANCE}\n{HEX}", "private key"),
        ("The words are: {}. Is that so?", Token(bytes(range(17))).words, "recovery phrase"),
    ],
)
def test_a_secret_is_masked_and_the_rest_stays(sentence, secret, kind):
    masked = sentence.format("[secret]")
    assert mask(sentence.format(secret)) == (masked, [kind])
    assert mask(masked) == (masked, [])


@pytest.mark.parametrize(
    "text",
    [
        "The key is under the mat, and the secret is patience.",
        "Der Schlüssel ist beim Nachbarn. Das Passwort ist im Tresor.",
        "My password is too short. The password is stored in the safe. The password manager is 1Password.",
        "The API key is in .env, as API_KEY=$WEATHER_KEY",
        "The key date is 2026-03-02T14:30, and the key ticket is PROJ-12345678.",
        f"Commit {HEX}12345678 broke request 123e4567-e89b-12d3-a456-426614174000",
        f"The plan is at https://example.org/document/d/{CHANCE}/edit?v={CHANCE}",
        "My IBAN is DE89370400440532013000, and the parcel is 1Z999AA10123456784.",
        "Call getUserById2FromCacheOrDatabase in src/Components/V2/UserProfileCard",
        "We run Meta-Llama-3-70B-Instruct-Q4_K_M and Qwen2-VL-72B-Instruct-GPTQ-Int4",
        "Open Invoice_2026-03-02_AcmeGmbH_v2 and memories/episodic/2026-03-02-3f2a9c0d41b7.md",
        f"The peer is 12D3KooW{CHANCE}, and I use sk-learn-for-all-my-models",
        "Set primary_key = id. I forgot my password: can you help? My password is difficult to remember.",
        "The wifi is slow. The wifi is 802.11ac, the wifi is 100Mbit/s, and das WLAN ist WPA2-PSK.",
        "Log in with Google / Apple, or sign in with anna and anna1990@example.org at https://example.org/a1#b2",
        "I log in to Office365 on my iPhone15Pro, and the login bug is issue#1234. Log in as root@host12.",
        "The login is slow / broken since 10:30am. 1Password is my password manager. The wifi is called Home24.",
        "The wifi is terrible. The wifi is working, the wifi is included, the wifi is excellent and the wifi is flaky.",
        "The wifi is painfully slow. The wifi is atrocious! My login is disabled. The wifi is everywhere.",
        "Das WLAN ist ausgefallen. Das WLAN ist kostenlos, das WLAN ist schlecht und das WLAN ist überlastet.",
        "The door code is wrong. The alarm code is changing. The error code is 4711. The gate code is broken.",
        "The token limit is 128000. Connect pin 13 to ground.",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert mask(text) == (text, [])


def test_nearly_every_key_with_no_name_and_no_known_form_is_found():
    chance = random.Random(1)
    keys = [base64.urlsafe_b64encode(chance.randbytes(30)).decode() for _ in range(1000)]
    assert sum(key not in mask(f"Try {key} now").text for key in keys) >= 970


def test_observe_stores_no_secret_of_either_side_and_says_so(house):
    soul = house.add("laptop").soul
    seen = soul.observe(f"I use {CHANCE} for my weather feed", "Your password is sunshine.")
    assert seen.masked == ["key", "password"]
    assert soul.read(seen.path).endswith(b"I use [secret] for my weather feed\nAgent: Your password is [secret].\n")
