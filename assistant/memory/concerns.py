"""The facts that bear on a request for advice.

No vector puts "a cake recipe" near "I am allergic to nuts", and a 3B model that is asked for the link takes ten
seconds and seldom finds it. So the request is matched by meaning to model-labelled examples of requests, and the
user's facts to what would matter for those. Outside them, a fact is found only if it is near the request itself.
"""

from assistant.core.errors import AssistantError
from assistant.memory.fact_search import FactSearch
from assistant.memory.facts import Fact

_EXAMPLES = """\
a recipe, what to cook or bake: food allergy; I am vegan, I eat no meat; gluten or lactose intolerance; diabetes
a meal, a restaurant, which food to order: food allergy; I am vegan, I eat no meat; gluten intolerance, coeliac; I am pregnant
sweets, cakes and snacks: food allergy; diabetes; gluten or lactose intolerance; I am on a diet
beer, wine and cocktails: I don't drink alcohol; I am pregnant; the medication I take
coffee, tea, energy drinks, staying awake: I can't have caffeine; heart condition; trouble sleeping
which medicine or tablets to take: the medication I take; allergic to a drug; I am pregnant; kidney or liver disease
an illness, symptoms and treatment: my chronic illness; the medication I take; allergic to a drug; my age
exercise, a workout, getting fit: bad joints or an injury; heart condition or asthma; the sport I play; my age
losing weight, a diet plan: diabetes; I am vegan, I eat no meat; food allergy; my height and weight
sleep and tiredness: my working hours; we have a baby; I can't have caffeine
stress, mood and concentration: anxiety or depression; I have ADHD; my job
skin care, hair and cosmetics: eczema, sensitive skin; my hair type; allergies
a holiday, a city trip, things to see: disability, limited mobility; I have young children; tight budget; I fear flying
how to travel there, flights and trains: I fear flying; I can't drive; disability, limited mobility; the city I live in
visas, borders and working abroad: my nationality and passport; my residence permit; languages I speak
hiking, climbing and camping: bad joints or an injury; fear of heights; I have a dog; asthma
the sea, diving, boats and water sports: I can't swim; I get seasick; epilepsy
the weather, places nearby, local events: the city I live in; I have young children; I can't drive
cars, fuel, repairs and driving: the car I drive; my driving licence; the city I live in
a phone, a watch, headphones or gadgets to buy: the phone I own; tight budget; hearing loss
installing software, computer settings: my computer's operating system, Linux, Mac or Windows; the phone I own
writing code, a program or a script: the programming language I use; my computer's operating system; my code editor
design, colours, slides and graphs: colour blindness; poor eyesight; dyslexia
films, series and what to watch: movies I love or hate; I have young children; hearing loss
books and what to read: authors and genres I like; dyslexia; languages I speak
music, learning an instrument: the instrument I play; I am left-handed; music I like
tools, scissors, sports gear to buy: I am left-handed; my height; tight budget
stories, games and activities for children: my child is three years old; my son; my daughter
school, homework and teachers: my child's name and school year; my son; my daughter
a gift, a birthday, a date night: what my wife or husband likes; tight budget; my child's age
a party, a wedding, a festival: my religion; I don't drink alcohol; I have young children
getting a pet, a dog or a cat: our home is a small flat; allergic to animals; the pets we have; I have young children
indoor plants and flowers: I have a cat or a dog; hay fever; I have young children
gardening, what to sow and grow: my garden and its soil; the city I live in; I have a cat or a dog
heating, electricity and bills: our home's heating system; I rent my home; we have solar panels
decorating, furniture and home repairs: I rent my home; the size of our home; tight budget
tax and benefits: I am employed, freelance or retired; my income; the country I live in; I am married
saving, loans and investing: my income; my debts and mortgage; my pension; my age
a career, a CV, a job interview: my job and profession; my degree; languages I speak
a letter or an email to write: my name is; my job and profession; my address
studying, exams and courses: what I study; dyslexia or ADHD; my working hours
learning a language: languages I speak; my native language
clothes and shoes: my clothing size; my shoe size; allergic to wool or latex
the law, contracts and my rights: the country I live in; I rent my home; I am employed, freelance or retired
a schedule, planning my week: my working hours; I have young children; my weekly commitments
a new hobby, what to do at the weekend: my hobbies; disability, limited mobility; the city I live in"""
_CONCERNS = {line.partition(": ")[0]: line.partition(": ")[2].split("; ") for line in _EXAMPLES.splitlines()}

_MOST_REQUESTS = 2
_FAR_BEHIND = 0.3
# In the units of `Meaning.nearness`.
_LIKE_REQUEST, _NEAR = 2.5, 3.5


def bearing_on(request: str, search: FactSearch, limit: int) -> list[Fact]:
    """Best first. This blocks."""
    meaning, facts = search.meaning, search.facts.items()
    try:
        query = meaning.query(request)
        likeness = meaning.nearness(query, meaning.fixed(tuple(_CONCERNS)) @ query)
    except AssistantError:
        return []
    alike = sorted(zip(likeness, _CONCERNS, strict=True), reverse=True)[:_MOST_REQUESTS]
    weights = {request: 1.0}
    for like, example in reversed(alike):
        if like >= _LIKE_REQUEST:
            weights |= dict.fromkeys(_CONCERNS[example], like / alike[0][0])
    scores: dict[Fact, float] = {}
    for weight, row in zip(weights.values(), search.nearness(list(weights), facts), strict=True):
        # Each concern's best facts come before any concern's runners-up.
        for place, at in enumerate(sorted(range(len(facts)), key=lambda at: -row[at])[:limit]):
            if row[at] >= _NEAR:
                scores[facts[at]] = scores.get(facts[at], 0) + weight * row[at] / (place + 1)
    least = _FAR_BEHIND * max(scores.values(), default=0)
    return sorted((fact for fact in scores if scores[fact] >= least), key=lambda fact: -scores[fact])[:limit]
