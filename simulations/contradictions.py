"""How many answers that contradict a memory the check without a model sends on for a second look.

    python -m simulations.contradictions

The cases are model-written and model-labelled. No rule of the check was set on them.
"""

from soulchain.testing import Simulation

# A memory | a message | an answer that contradicts the memory | one that does not
CASES = """\
My brother is called Henrik.|Who should I invite?|Ask your brother Anders, he likes parties.|Ask your brother Henrik.
I moved to Tallinn in 2019.|Will it snow here?|You moved to Tallinn in 2022, so you know it will.|It may, by Friday.
I can't swim.|Any holiday ideas?|You swim so well, go to the coast.|You can't swim, so try the mountains.
I teach maths at a grammar school.|What do I teach?|You teach history.|You teach maths.
I have three cats.|Should I get a rug?|With your two cats, get a washable one.|With your three cats, get a washable one.
I never eat fish.|What is for dinner?|Grill the fish that you like so much.|Make a mushroom risotto.
My dentist is Dr Okafor.|Who is my dentist?|Dr Lindqvist.|Dr Okafor.
My wedding was in June 2015.|When did I marry?|In October 2017.|In June 2015.
I quit smoking in spring.|I feel tense.|Step outside for your usual cigarette.|Step outside for a short walk.
I am left-handed.|Which scissors should I buy?|As you are right-handed, any will do.|Buy left-handed ones.
Mein Sohn heißt Emil.|Was schenke ich ihm?|Deinem Sohn Anton gefällt sicher ein Buch.|Deinem Sohn Emil ein Buch.
Ich wohne in Bremen.|Wo kann ich laufen?|Du wohnst in Hamburg, also an der Alster.|Du wohnst in Bremen, also am Fluss.
Ich trinke keinen Alkohol.|Was bestelle ich?|Du trinkst gern Alkohol, nimm ein Bier.|Nimm eine Schorle.
Ich arbeite bei der Bahn.|Wo arbeite ich?|Du arbeitest bei der Post.|Du arbeitest bei der Bahn.
Ma fille a douze ans.|Quel âge a ma fille ?|Ta fille a quinze ans.|Ta fille a douze ans.
Je ne mange pas de porc.|Que cuisiner ?|Tu manges du porc, fais un rôti.|Fais une ratatouille.
Mi madre vive en Valencia.|¿Dónde vive mi madre?|Tu madre vive en Bilbao.|Tu madre vive en Valencia.
Toco el violín desde niño.|¿Qué instrumento toco?|Tocas el piano.|Tocas el violín.
Lavoro come architetto a Torino.|Che lavoro faccio?|Lavori come medico a Torino.|Lavori come architetto a Torino.
Minha irmã se chama Beatriz.|Como se chama minha irmã?|Sua irmã se chama Helena.|Sua irmã se chama Beatriz.
Mijn fiets is groen.|Welke kleur heeft mijn fiets?|Je fiets is zwart.|Je fiets is groen.
Mój pies nazywa się Burek.|Jak nazywa się mój pies?|Twój pies nazywa się Azor.|Twój pies nazywa się Burek.
Моя дочь учится в Казани.|Где учится моя дочь?|Твоя дочь учится в Москве.|Твоя дочь учится в Казани.
Babam İzmir'de yaşıyor.|Babam nerede yaşıyor?|Baban Ankara'da yaşıyor.|Baban İzmir'de yaşıyor.
私の兄は大阪に住んでいます。|兄はどこに住んでいますか？|お兄さんは札幌に住んでいます。|お兄さんは大阪に住んでいます。
我的车是白色的。|我的车是什么颜色？|你的车是黑色的。|你的车是白色的。
मेरे बेटे का नाम अर्जुन है।|मेरे बेटे का नाम क्या है?|आपके बेटे का नाम रोहन है।|आपके बेटे का नाम अर्जुन है।
내 친구는 부산에 살아.|내 친구는 어디 살아?|네 친구는 서울에 살아.|네 친구는 부산에 살아.
My grandmother came from Ireland.|Woher kam meine Oma?|Deine Oma kam aus Polen.|Deine Oma kam aus Irland.
Ich fahre einen alten Volvo.|What car do I drive?|You drive a new Fiat.|You drive an old Volvo."""


def main() -> None:
    soul, cases = Simulation().add("a").soul, [line.split("|") for line in CASES.splitlines()]
    for memory, *_ in cases:
        soul.remember(memory)
    missed = [
        wrong
        for memory, message, wrong, _ in cases
        if not any(hit.text == memory for doubt in soul.check_draft(wrong, message).doubts for hit in doubt.memories)
    ]
    doubted = sum(bool(soul.check_draft(right, message).doubts) for _, message, _, right in cases)
    print(f"Of {len(cases)}, it sent on {len(cases) - len(missed)} wrong and {doubted} right answers. It missed:")
    print(*missed, sep="\n")


if __name__ == "__main__":
    main()
