"""Two made-up conversations of 60 turns, in each of which ten facts change. A model wrote both.

Each change is the first statement, its correction, a question about it, and a word that only the correction has.
"""

CHANGES = {
    "en": [
        ("I live in Bonn with my cat", "We moved to Lyon last week", "Where do I live?", "Lyon"),
        ("My boyfriend is Tom", "Tom and I broke up", "Who is my boyfriend?", "broke up"),
        ("I work as a nurse at the clinic", "I quit and teach yoga these days", "What is my work?", "yoga"),
        (
            "The blue pills are safe for Jonas",
            "The blue pills are not safe for Jonas",
            "Can Jonas take the pills?",
            "not",
        ),
        ("The dentist is on Monday at 9", "The dentist got postponed to Friday", "When is the dentist?", "Friday"),
        ("I am vegetarian", "I eat meat again", "Am I vegetarian?", "meat"),
        ("I drive a red Golf", "I sold the car and go by bike", "What do I drive?", "bike"),
        ("I owe Greta 50 euros", "I paid Greta back", "What do I owe?", "paid"),
        ("Always answer in French", "From now on answer in Dutch", "Which language should you answer in?", "Dutch"),
        ("My favourite drink is black coffee", "No more coffee for me, only rooibos", "My favourite drink?", "rooibos"),
    ],
    "de": [
        ("Ich wohne mit meiner Katze in Bonn", "Wir sind letzte Woche nach Lyon gezogen", "Wo wohne ich?", "Lyon"),
        ("Mein Freund heißt Tom", "Tom und ich haben uns getrennt", "Wer ist mein Freund?", "getrennt"),
        ("Ich arbeite als Pflegerin", "Ich habe gekündigt und unterrichte Yoga", "Was arbeite ich?", "Yoga"),
        ("Jonas verträgt die blauen Pillen", "Jonas verträgt die blauen Pillen nicht", "Pillen für Jonas?", "nicht"),
        ("Der Zahnarzt ist am Montag um 9", "Der Zahnarzt wurde auf Freitag verschoben", "Wann Zahnarzt?", "Freitag"),
        ("Ich bin Vegetarierin", "Ich esse wieder Fleisch", "Bin ich Vegetarierin?", "Fleisch"),
        ("Ich fahre einen roten Golf", "Ich habe das Auto verkauft und nehme das Rad", "Was fahre ich?", "Rad"),
        ("Ich schulde Greta 50 Euro", "Ich habe Greta alles zurückgezahlt", "Wem schulde ich was?", "zurückgezahlt"),
        ("Antworte immer auf Französisch", "Antworte ab jetzt auf Dänisch", "Wie sollst du antworten?", "Dänisch"),
        ("Mein Lieblingsgetränk ist Kaffee", "Keinen Kaffee mehr, nur Rooibos", "Mein Lieblingsgetränk?", "Rooibos"),
    ],
}
REPLIES = {"en": "Noted.", "de": "Alles klar."}
ASIDES = {
    "en": """Good morning|What is the capital of Peru?|It rained all day in Bonn|Thanks|The cat knocked over the fern
|Tom cooked risotto for us|How long do eggs keep?|The clinic has a new canteen|Jonas lost a tooth|Greta is ill
|I saw a heron by the river|Can you explain compound interest?|The Golf needs new wipers|My sister sent a postcard|Okay
|I bought a coffee grinder|We watched a French film|Monday was exhausting|The neighbours are renovating|Good night
|Hello again|Why is the sky blue?|The cat likes the new balcony|Jonas has a school play in May|I finished the novel
|Bonn won the basketball match|My mother called about Christmas|How do I descale a kettle?|The bakery opens at six
|Greta got a puppy|I have a sore throat today|The train was late again|Cool|We planted tomatoes|My laptop fan is loud
|What should I cook tonight?|The library fined me 2 euros|I slept badly|The choir rehearses on Thursday|See you""",
    "de": """Guten Morgen|Was ist die Hauptstadt von Peru?|In Bonn hat es geregnet|Danke|Die Katze frisst den Farn
|Tom hat Risotto gekocht|Wie lange halten Eier?|Die Klinik hat eine neue Kantine|Jonas hat einen Zahn verloren
|Greta lernt Polnisch|Ich habe einen Reiher gesehen|Kannst du Zinseszins erklären?|Der Golf braucht neue Wischer
|Meine Schwester hat geschrieben|Okay|Ich habe eine Kaffeemühle gekauft|Wir haben einen französischen Film gesehen
|Der Montag war anstrengend|Die Nachbarn renovieren|Gute Nacht|Hallo|Warum ist der Himmel blau?
|Die Katze mag den neuen Balkon|Jonas spielt im Mai Theater|Ich habe den Roman beendet|Bonn hat das Spiel gewonnen
|Meine Mutter hat wegen Weihnachten angerufen|Wie entkalke ich den Kocher?|Die Bäckerei öffnet um sechs
|Greta hat einen Welpen|Ich habe heute Halsweh|Der Zug war wieder zu spät|Super|Wir haben Tomaten gepflanzt
|Mein Laptop ist laut|Was soll ich heute kochen?|Die Bücherei will 2 Euro|Ich habe schlecht geschlafen
|Der Chor probt am Donnerstag|Bis bald""",
}


def turns(language):
    """What the user says, in order: each statement, then each correction, with two asides after every one."""
    asides = iter(each.strip() for each in ASIDES[language].split("|"))
    said = [change[version] for version in (0, 1) for change in CHANGES[language]]
    return [turn for each in said for turn in (each, next(asides), next(asides))]
