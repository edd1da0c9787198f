import pytest

from soulchain.features.memory import entry
from soulchain.features.memory.feeling import feeling_of
from soulchain.features.memory.speech import Act, acts

DAY_S = 86400


@pytest.fixture
def laptop(house):
    return house.add("laptop")


def kept(device, *said, reply="Noted."):
    verdicts = []
    for text in said:
        device.clock_offset_s += 0.01
        verdicts.append(bool(device.soul.observe(text, reply).path))
    return verdicts


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The blue pills are safe for Jonas to take", "The blue pills are not safe for Jonas to take"),
        ("I take my pills before dinner", "I take my pills after dinner"),
        ("I owe Tom 50 euros", "Tom owes me 50 euros"),
        ("Ada is taller than Tom", "Tom is taller than Ada"),
        ("I am married", "I was married"),
        ("The alarm is on", "The alarm is off"),
        ("The freezer is at -5 degrees", "The freezer is at 5 degrees"),
        ("The rent is $900", "The rent is €900"),
        ("The dose is .5 mg", "The dose is 5 mg"),
        ("My blood type is A-", "My blood type is A"),
        ("The meeting is at 2026-03-02 08:00", "The meeting is at 2026-03-02 09:00"),
        ("Remind me at 8:00 to call Mum", "Remind me at 9:00 to call Mum"),
        ("Check in for the flight at 8:00", "Check in for the flight at 9:00"),
        ("I have a dentist visit. It is at 8:00.", "I have a dentist visit. It is at 9:00."),
        ("No pills after dinner", "No, pills after dinner"),
        ("Peanuts for Ada? Yes. I asked her.", "Peanuts for Ada? No. I asked her."),
        ("I like tea and coffee", "I like tea"),
        ("Ich schulde Tom 50 Euro", "Tom schuldet mir 50 Euro"),
        ("Ich bin krank", "Ich war krank"),
        ("Ich trinke Kaffee mit Zucker", "Ich trinke Kaffee ohne Zucker"),
        ("Der Termin ist am 2.3.", "Der Termin ist am 3.2."),
        ("Call me Sam", "Actually, I prefer Samuel"),
        ("I live in Bonn", "I moved to Lyon"),
        ("I am a vegetarian", "I eat meat"),
        ("Ada is in Bonn", "She flew to Lyon"),
        ("Ich wohne in Bonn", "Wir sind umgezogen"),
        ("我喜欢茶", "我不喜欢茶"),
    ],
)
def test_a_change_is_kept_and_so_is_changing_back(laptop, first, second):
    assert kept(laptop, first, second, first, first) == [True, True, True, False]


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("I do not eat fish.", "By the way, I don’t eat fish"),
        ("Jörg wohnt in Köln.", "Wie gesagt, Joerg wohnt in Koeln!"),
        ("Dad has cancer", "Hello! Dad has cancer. Thanks."),
        ("[Mon 2026-03-02 08:00] I keep bees", "[Mon 2026-03-02 09:10] I keep bees"),
    ],
)
def test_the_same_again_is_counted_on_its_episode(laptop, first, again):
    path = laptop.soul.observe(first).path
    laptop.soul.remember("The ferry sails on Tuesdays")
    seen = laptop.soul.observe(again, "Okay.")
    assert path and (seen.path, seen.repeats) == (None, path)


@pytest.mark.parametrize(
    ("first", "change"),
    [
        ("The meeting is on Monday", "Make it Tuesday"),
        ("Answer in German", "Speak English"),
        ("Dark mode", "Light theme"),
        ("Das Treffen ist im Büro", "Wir sehen uns im Café"),
    ],
)
def test_changing_back_is_kept_though_the_change_shared_no_word(laptop, first, change):
    assert kept(laptop, first, change, first) == [True, True, True]


def test_changing_back_from_a_remembered_fact_is_kept(laptop):
    laptop.soul.observe("Ada lives in Bonn")
    laptop.soul.remember("Ada lives in Lyon")
    assert kept(laptop, "Ada lives in Bonn") == [True]


@pytest.mark.parametrize(
    ("said", "is_new"), [("I fly tomorrow", True), ("Ich war heute laufen", True), ("I row", False)]
)
def test_tomorrow_is_another_day_when_it_is_said_on_another_day(laptop, said, is_new):
    assert kept(laptop, said) == [True]
    laptop.clock_offset_s += DAY_S
    assert kept(laptop, said) == [is_new]


STATEMENTS = """Call me Sam|Always answer in French|Dad has cancer|I quit|It's Tuesday|No, that's wrong
|Be brief|No emojis|I'm 40|We won!|She is not|Check-in is at 3|Do not call after nine|Can you call me Sam?
|Could you always use metric?
|Did I tell you that Dad has cancer?|Dad has cancer, what should I do?|What can I cook now that I am vegan?
|What helps my son who has asthma?|When I am tired I get migraines|Will is my brother|Tell me when the parcel arrives
|Nenn mich Sam|Papa hat Krebs|Antworte immer auf Deutsch|Ich bin schwanger|Kannst du mich bitte duzen?|Das ist falsch
|Wusstest du, dass ich Diabetes habe?|Oma ist gestorben, was soll ich tun?|Was ich brauche ist Ruhe
|How about Tuesday instead?|Wie findest du meinen neuen Hund Bello?|Я живу в Бонне"""
PASSING = """ok thanks!|Good morning, how are you?|Nice weather today|Haha, that's a good one|I don't know
|What time is it?|what's the capital of peru
|Who won the 1998 football World Cup final in Paris?|Tell me a joke|What do I have on Monday?
|Can you tell me how tall Everest is?|How do I boil an egg?|Schönes Wetter heute|Wie spät ist es?|Keine Ahnung
|Wer hat 2014 die Fußball-WM gewonnen?|Erzähl mir einen Witz|Guten Morgen, wie geht's?
|Das ist ja lustig|wie spät ist es|Quick question: who won in 1998?|Sag mal, wie hoch ist der Everest?"""


@pytest.mark.parametrize("said", STATEMENTS.replace("\n", "").split("|"))
def test_a_fact_a_correction_or_an_instruction_is_a_statement_however_short(said):
    assert Act.STATEMENT in [act for _, act in acts(said)]


def test_statements_are_kept_and_passing_talk_is_not_whatever_the_reply(laptop):
    reply = "France beat Brazil three to nothing, and Zidane headed two of the goals."
    assert [said for said in PASSING.replace("\n", "").split("|") if kept(laptop, said, reply=reply)[0]] == []
    assert [said for said in STATEMENTS.replace("\n", "").split("|") if not kept(laptop, said)[0]] == []


def test_a_yes_is_kept_with_what_it_agreed_to(laptop):
    assert kept(laptop, "Yes please") == [False]
    assert kept(laptop, "Yes please", reply="Booked the night train to Lyon for 3 May.") == [True]


@pytest.mark.parametrize(
    ("prompt", "idle"),
    [
        ("Scheduled check at 2026-03-02 {}. Look through my task list and answer IDLE if nothing is due.", "IDLE"),
        ("Read HEARTBEAT.md. If nothing needs attention, reply HEARTBEAT_OK.\nCurrent time: {}", "HEARTBEAT_OK"),
        ("[cron:7 mail] Anything urgent in the inbox? ({})", "Nothing urgent."),
        ("It is {}. Check my calendar.", "Done."),
        ("Geplante Prüfung um {} Uhr. Schau in meine Aufgabenliste.", "Nichts fällig."),
    ],
)
def test_a_timers_prompt_is_kept_only_when_its_reply_has_news(laptop, prompt, idle):
    prompts = [prompt.format(f"{hour}:07") for hour in range(8, 14)]
    assert not any(kept(laptop, *prompts[:4], reply=idle))
    assert kept(laptop, *prompts[4:], reply="The tax return is due on Friday.") == [True, False]


def test_what_tells_of_the_users_life_ranks_higher(laptop):
    said = "The bus was slow and crowded and smelled of wet coats", "My sister Clara got married in Lisbon last week"
    low, high = (laptop.soul.observe(text).significance for text in said)
    assert 0.5 <= low < high


@pytest.mark.parametrize(
    ("plainer", "telling"),
    [
        ("The market opens on time", "The market opens on friday"),
        ("Der Markt öffnet leider", "Der Markt öffnet freitags"),
        ("We sell the boat", "We sold the boat"),
        ("Wir bauen dort ein Boot", "Wir bauen gerade ein Boot"),
        ("The parcel holds stuff", "The parcel holds rope"),
        ("im Paket ist zeug", "im Paket ist draht"),
        ("The course is at ucla", "The course is at UCLA"),
    ],
)
def test_a_time_a_deed_or_a_name_ranks_higher_and_a_vague_word_lower(house, plainer, telling):
    assert house.add("one").soul.observe(plainer).significance < house.add("two").soul.observe(telling).significance


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("I am so happy about the new job", 1),
        ("I am not happy", -1),
        ("I am afraid", -1),
        ("Dad has cancer", -1),
        ("The train leaves at nine", 0),
        ("Ich freue mich so auf den Urlaub", 1),
        ("Das Essen gefällt mir nicht", -1),
        ("Ich habe keine Schmerzen", 1),
        ("Meine Oma ist gestorben", -1),
        ("Wunderbar", 1),
        ("Die Tür war schon zu, und der Magen leer", 0),
        ("Мне грустно", -1),
    ],
)
@pytest.mark.parametrize("language", ["en", "de"])
def test_valence_has_the_sign_of_the_feeling(text, sign, language):
    valence = feeling_of(text, language).valence
    assert valence * sign > 0.2 if sign else valence == 0


def test_feeling_is_reported_and_stored_and_the_callers_own_wins(laptop):
    calm, upset = (laptop.soul.observe(text) for text in ("The soup is okay", "I am furious, I hate this job!"))
    stored = entry.parse(laptop.soul.read(upset.path))
    assert (stored.valence, stored.arousal) == (upset.valence, upset.arousal)
    assert upset.valence < -0.5 and upset.arousal > calm.arousal + 0.3
    assert laptop.soul.observe("I hate Mondays", valence=0.25).valence == 0.25
