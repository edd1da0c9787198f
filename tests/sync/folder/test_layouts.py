"""Secrets, programs and one machine's state stay home, and the user's own files sync."""

from datetime import date

import pytest

from soulchain import Ignored, UserError, layout
from soulchain.sync.folder.ignore import IgnoreRules, Reason
from soulchain_crdt import File

WORKSPACE = {"AGENTS.md": "# Agents\n", "SOUL.md": "# Soul\n"}


def files(paths):
    return dict.fromkeys(paths.split(), "{}\n")


def send_regardless(device, paths, content=b"the quokka knows\n"):
    """As a release without these rules does."""
    replica = device.core.replica
    for path in paths.split():
        replica.save(replica.open(path), File(content))


def notices(device):
    return {notice.path: notice.message for notice in device.soul.status().notices}


SECRETS = """
    credentials.json config/token.json prod.env .git-credentials secrets.yaml .secrets/a.md Secrets.YML .env.local
    client_secret_12-ab.apps.googleusercontent.com.json gmail_token.json google-credentials.json token.pickle
    my-service-account.json serviceAccountKey.json secrets.prod.yaml credentials.json.bak api_key.txt openai-api-key
    secrets/mail.json tools/credentials/mail passwords.csv id_rsa_work .kube/config auth-profiles.json
    backups/.claude.json.backup.17 identity/device.json accessToken.json clientSecret.json private_key.json
    deploy_key .api_key secrets.sh secrets.json5 auth.yaml tokens.yaml env.prod vault.kdbx .bash_history
    .config/gh/hosts.yml rclone.conf app-firebase-adminsdk-x1-2f.json
"""
NOTES = """
    secrets-of-sourdough.md secrets.md secrets/garden.md family-secrets.txt credentials.md token.md tokenizer.json
    design-tokens.json environment.md secret-santa.csv keys.md cookies.txt hooks/fishing.md skills/cooking.md
    scripts/play.md docs/plan.md README.md identity/notes.md projects/shed.md todos/today.md
    author.json turkey.txt monkey.json keys.json private-keys.md secrets.old.md token.bakery.md family_history
"""


@pytest.mark.parametrize("path", SECRETS.split())
def test_nothing_takes_back_a_secret(path):
    assert IgnoreRules(b"!*\n", soulallow=b"*\n").reason(path) is Reason.SECRET


@pytest.mark.parametrize(
    "path",
    ["prod.env.old", "server.key.bak-2026", "token.json.1", "credentials (1).json", "token copy 2.json", ".netrc~"],
)
def test_a_copy_of_a_secret_is_a_secret(path):
    assert IgnoreRules(b"!*\n").reason(path) is Reason.SECRET


def test_status_counts_only_the_files_that_sync(house):
    laptop, server = house.pair({"a.md": "a\n", "skills/a.md": "code\n"})
    laptop.write_all(WORKSPACE)
    house.meet(laptop, server)
    assert server.soul.status().files == 3
    server.soul.forget(path="skills", confirm=True)
    house.meet(laptop, server)
    assert laptop.soul.status().files == server.soul.status().files == 3
    server.write(".soulignore", "a.md\n")
    house.meet(server, laptop)
    assert laptop.soul.status().files == 3  # the rules in place of the note


def test_no_device_is_advised_to_erase_what_another_uses_without_a_warning(house):
    laptop = house.add("laptop", {"CLAUDE.md": "x\n"}, folder=house.root / ".claude")
    server = house.add("server", {"notes/own.md": "mine\n"})
    house.meet(laptop, server)
    assert "files that this device leaves out: notes." in notices(laptop)[""]
    assert "Devices that sync them lose them" in notices(laptop)[""]


def test_the_users_own_files_sync_whatever_they_are_called(house):
    _, server = house.pair(files(f"{NOTES} {SECRETS}"))
    assert set(server.tree()) == set(NOTES.split())


@pytest.mark.parametrize(
    ("synced", "local"),
    [
        (
            "memory/day.md notes/own.md",
            "SEED_SPEC.md AGENTS.md CLAUDE.md README.md soul-engine/src/a.js soul-os/src-tauri/target/a docs/index.html"
            " hooks/README.md skills/connect/profiles/a.md .github/workflows/a.yml",
        ),
        ("SEED.md .language soul/DREAMS.md CLAUDE.md docs/own.md", "hooks/start.sh scripts/setup.sh skills/a/run.js"),
        (
            "AGENTS.md SOUL.md memory/day.md projects/shed.md",
            "BOOTSTRAP.md BOOT.md TOOLS.md skills/a/run.sh hooks/mail/util.ts .openclaw/extensions/x/index.js"
            " .agents/skills/x/run.sh memory/.dreams/a.lock",
        ),
        (
            "workspace/SOUL.md workspace/memory/day.md workspace-work/MEMORY.md soul/ego.json",
            "openclaw.json identity/device-auth.json devices/pending.json cron/jobs.json browser/a/Cookies logs/a.log"
            " unheard-of/a.md workspace/BOOT.md workspace-work/skills/a/run.sh agents/main/sessions/a.jsonl",
        ),
        (
            "CLAUDE.md rules/style.md projects/-home-ada/memory/MEMORY.md projects/-home-ada/memory/a/b.md",
            "shell-snapshots/a.sh settings.json history.jsonl projects/-home-ada/1.jsonl sessions/1.json hooks/a.rb"
            " projects/-home-ada/1/tool-results/a.txt projects/-home-ada/1/memory/a.md commands/a.md unheard-of/a.md",
        ),
    ],
    ids=["fresh projectSoul clone", "projectSoul folder", "OpenClaw workspace", "~/.openclaw", "~/.claude"],
)
def test_a_known_layout_gives_only_its_soul(house, synced, local):
    laptop, server = house.pair(files(f"{synced} {local}"))
    assert set(server.tree()) == set(laptop.soul.files()) == set(synced.split())
    assert set(laptop.tree()) == set(f"{synced} {local}".split())
    assert notices(laptop) == notices(server) == {}


def test_a_new_claude_folder_is_known_by_its_name(house):
    laptop = house.add("laptop", files("CLAUDE.md settings.json a/b.md"), folder=house.root / ".claude")
    house.settle()
    assert laptop.soul.files() == ["CLAUDE.md"]
    laptop.soul.remember("Ada likes tea")
    assert [hit.text for hit in laptop.soul.recall("tea")] == ["Ada likes tea"]


def test_the_rules_hold_while_a_sign_is_being_replaced(house):
    laptop, server = house.pair(files("openclaw.json logs/a.log workspace/MEMORY.md"))
    (laptop.folder / "openclaw.json").unlink()
    assert set(house.meet(server, laptop)) == {"workspace/MEMORY.md"}


def test_soulignore_takes_back_no_code(house):
    code = files("skills/a/SKILL.md hooks/a/util.ts BOOT.md .claude/settings.json")
    laptop, server = house.pair({**WORKSPACE, **code, "TOOLS.md": "x\n", ".soulignore": "!*\n"})
    assert set(laptop.soul.files()) == {*WORKSPACE, "TOOLS.md", ".soulignore"}
    send_regardless(laptop, ".soulallow", b"*\n")
    house.meet(laptop, server)
    assert not (server.folder / ".soulallow").exists()


def test_each_device_chooses_the_code_that_it_takes(house):
    skills = files("skills/a/SKILL.md skills/a/.env skills/a/node_modules/x.js skills/b/SKILL.md")
    laptop, server = house.pair({**WORKSPACE, **skills, ".soulallow": "/skills\n"})
    assert set(server.tree()) == set(WORKSPACE)
    assert "leaves out: skills." in notices(server)[""]
    server.write(".soulallow", "/skills/a\n!/skills/b\n")
    assert set(house.meet(server, laptop)) == {*WORKSPACE, ".soulallow", "skills/a/SKILL.md"}
    assert notices(server) == notices(laptop) == {}


def test_deleting_the_signs_lifts_no_rule(house):
    laptop, server = house.pair({**WORKSPACE, **files("a.md b.md c.md")})
    laptop.soul.configure("guard-axioms", "off")
    for path in WORKSPACE:
        laptop.soul.delete(path)
    house.meet(laptop, server)
    server.stop()
    server.start()
    send_regardless(laptop, "BOOT.md")
    assert set(house.meet(server, laptop)) == {"a.md", "b.md", "c.md"}


def test_an_empty_folder_takes_no_code_that_arrives_before_the_signs(house):
    laptop, server = house.add("laptop", {"a.md": "a\n"}), house.add("server")
    house.settle()
    send_regardless(server, "scripts/setup.sh docs/index.html")
    house.settle()
    assert server.tree() == {}
    send_regardless(laptop, "SEED_SPEC.md")
    assert set(house.meet(server, laptop)) == {"a.md"}


@pytest.mark.parametrize("is_headless", [False, True])
def test_what_an_earlier_release_sent_is_not_written_or_recalled(house, is_headless):
    laptop = house.add("laptop", {**WORKSPACE, "a.md": "the quokka sleeps\n"})
    send_regardless(laptop, "credentials.json skills/a/notes.md BOOTSTRAP.md")
    server = house.add("server", is_headless=is_headless)
    house.meet(laptop, server)
    assert set(server.tree()) == (set() if is_headless else {*WORKSPACE, "a.md"})
    assert [hit.path for hit in server.soul.recall("quokka")] == ["a.md"]
    assert notices(server)["credentials.json"].endswith("soulchain forget --path credentials.json")
    assert "BOOTSTRAP.md, skills." in notices(server)[""]
    with pytest.raises(UserError, match="ignored"):
        server.soul.write("skills/b/run.sh", "x")


def test_recall_follows_a_change_of_rules(house):
    laptop = house.add("laptop", {"skills/a.md": "the quokka knows\n"})
    house.settle()
    assert laptop.soul.recall("quokka")
    laptop.write_all(WORKSPACE)
    house.settle()
    assert not laptop.soul.recall("quokka")


def test_erasing_what_once_synced_deletes_it_from_no_folder(house):
    laptop, server = house.pair({"a.md": "a\n", "skills/a.md": "code\n"})
    laptop.write_all(WORKSPACE)
    house.meet(laptop, server)
    assert server.soul.ignored() == [Ignored("skills", "code", is_in_soul=True)]
    server.soul.forget(path="skills", confirm=True)
    house.meet(laptop, server)
    for device in (laptop, server):
        assert (device.read("skills/a.md"), notices(device)) == ("code\n", {})
        assert device.soul.ignored() == [Ignored("skills", "code", is_in_soul=False)]
        assert "skills/a.md" not in device.soul.files()
        assert device.soul.verify().faults == []
    server.write(".soulallow", "/skills\n")
    house.meet(server, laptop)
    assert server.read("skills/a.md") == "code\n"


@pytest.mark.parametrize("sign", ["openclaw.json", "shell-snapshots"])
def test_the_companion_can_write_in_an_agents_own_folder_whose_media_and_tasks_stay_home(sign):
    rules, day, name = IgnoreRules(signs={sign}), date(2026, 3, 2), "0123456789abcdef"
    ours = [layout.FOUNDING_NOTES, layout.CONVERSATION_SUMMARY, layout.WISHES, *layout.EVAL_PATHS, *layout.PSYCHE_PATHS]
    ours += [layout.conversation_path(day, 1), layout.conversation_path(day, 2), layout.thoughts_path(day)]
    ours.append(layout.media_path(day, f"{name}-1.png"))
    for language in layout.LANGUAGES:
        ours += [layout.task_path(language, name), layout.state_log_path(language, day, "end")]
    assert list(filter(rules.ignores, ours)) == []
    theirs = ["media/inbound/a.jpg", "media/2026-03-02/a.jpg", "tasks/runs.sqlite", "tasks/1/2.json", "history.jsonl"]
    assert {rules.reason(path) for path in theirs} <= {Reason.NOT_MEMORY, Reason.STATE, Reason.LITTER}
