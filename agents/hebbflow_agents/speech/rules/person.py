"""Who someone is: name, health, partner, diet, habits and tastes."""

from collections.abc import Iterator

from hebbflow_agents.speech.reading import any_of
from hebbflow_agents.speech.rules.rule import I_AM, Fact, Found, fills, means, rule
from hebbflow_agents.speech.slots import DATE, NONE, singular, value_of
from hebbflow_agents.speech.vocabulary import CONDITION_WORDS, DIET_WORDS, STATES, by_word, listed

_DIET = any_of(DIET_WORDS)
_DIET_CUES = """
    vegan vegetarian veggie pescatarian pescetarian flexitarian omnivore carnivore keto paleo plant meat carb
"""
_SAME_DIET = by_word(
    {"vegetarian": "veggie", "pescatarian": "pescetarian", "omnivore": "meat_eater meat-eater"}
)
_SAME_CONDITION = {
    "diabetic": "diabetes",
    "epileptic": "epilepsy",
    "asthmatic": "asthma",
    "celiac": "coeliac",
}
_HABITS = by_word({
    "coffee": "coffee coffees caffeine espresso espressos", "smoking": "smoke smoking smoker cigarettes",
    "alcohol": "alcohol drinking booze wine beer beers", "vaping": "vape vaping", "tea": "tea teas",
    "sugar": "sugar", "dairy": "dairy", "gluten": "gluten", "soda": "soda sodas",
})  # fmt: skip
_HABIT = any_of(" ".join(_HABITS))
_VAGUE = STATES | listed(
    "it this these those you your them him her having being both all some any when the me idea sound"
)


@rule(
    "name & my; go & by; called & i; calls call & me",
    r"^(my name is|i go by|i am called|(everyone|people|my friends|friends) calls? me) (?P<value>.+)",
)
def _name(found: Found) -> Iterator[Fact]:
    first = found.value.partition(" ")[0]
    if first not in STATES | {"bus", "train", "car", "bike", "spelled"} and found.may_be_name(found.value):
        yield Fact("pronouns" if "/" in first else "name", found.value)


@rule("born", r"^i was born on (?P<value>.+)")
def _born(found: Found) -> Iterator[Fact]:
    if date := DATE.search(found.group("value")):
        yield Fact("birthday", date[0])


@rule(
    "allergic allergy",
    r"""
    ^i am (?P<no>not )?(\w+ )?allergic to (?P<value>.+)
    | ^i (have|(?P<no2>outgrew|do not have)) (an?|my) ((severe|serious|mild|bad
        | life-threatening) )?(?P<value2>\w+( \w+)?) allergy
    | ^i have an? (\w+ )?allergy to (?P<value3>.+)
    """,
)
def _allergy(found: Found) -> Iterator[Fact]:
    for words in found.group("value").replace(" or ", " and ").split(" and ")[:4]:
        if (cause := value_of(words)) and cause not in _VAGUE | {"mondays", "mornings", "work", "exercise"}:
            yield Fact(f"allergy:{singular(cause)}", "no" if found.group("no") else "yes")


@rule(
    CONDITION_WORDS.replace("'s", "").replace("_", " ").replace("multiple", "").replace("heart", ""),
    rf"""^i (have|am|(was|got|am) diagnosed with|live with|suffer from) (an? )?((type|stage) \w+ )?~
        ((breast|lung|skin|prostate|bowel|severe|chronic|ulcerative) )?(?P<value>{any_of(CONDITION_WORDS)})~
        (?![ -](free|research|nurse|doctor|specialist|survivor|awareness))(?<!am a cancer)""",
)
def _condition(found: Found) -> Iterator[Fact]:
    yield Fact(f"condition:{_SAME_CONDITION.get(found.value, found.value)}", "yes")


@rule(
    _DIET_CUES,
    rf"""
    (^i (am|went|became|turned|eat|am eating|follow|do|am doing|started|am on|(switched|went back|am back) to
        | (?P<no>am not|quit|stopped|gave up|dropped|am off))
        ((a|an|on|being|eating|doing|strict|strictly|full|completely|the) ){{0,3}}|^as an?
        )(?P<value>{_DIET})~
        (?! (food|restaurant|recipes?|burgers?|options?|meals?|cooking|sometimes|once))
    """,
)
def _diet(found: Found) -> Iterator[Fact]:
    diet = _SAME_DIET.get(found.value, found.value.replace("-", " "))
    yield Fact("diet", f"not {diet}" if found.group("no") else diet)


@rule(
    f"{' '.join(_HABITS)} drink sober teetotal",
    rf"""
    ^i (?P<no>quit|stopped|gave up|cut out|am off|do not|not|am not)( (drink|drinking|eat|eating|do|a))?
        (?P<value>{_HABIT})
    | ^i (drink|have(?=.* (a day|every))|am a|started( drinking)?|am drinking(?=.* again)|am back on|(?=smoke
        | vape)) ?([\w-]+ ){{0,4}}?(?P<value2>{_HABIT})
    | ^i (?P<no2>do not drink$|am (\w+ \w+ )?(sober|teetotal))
    """,
)
def _habit(found: Found) -> Iterator[Fact]:
    habit = _HABITS.get(found.group("value"), "alcohol")
    yield Fact(f"habit:{habit}", "no" if found.group("no") else "yes")
    if amount := [word for word in found.match[0].split() if word.isdigit() or word in _AMOUNTS]:
        yield Fact(f"often:{habit}", amount[0])


_AMOUNTS = listed("one two three four five six ten")


@rule(
    "dating married engaged; seeing & someone; relationship & in; going & out & with",
    r"""
    (^i|and i) ((am|started) (?P<status>dating|seeing(?= someone)|going out|in a relationship)
        | (am |are |got )?(?P<status2>married|engaged(?! (in|with)\b)))(?P<rest>( to| with)? (?P<value>.+))?
    """,
)
def _couple(found: Found) -> Iterator[Fact]:
    status = found.group("status")
    if (status == "going out" and not found.is_name(found.value)) or found.value in ("job", "work", "idea"):
        return
    yield Fact("relationship", status if status in ("married", "engaged") else "dating")
    name = value_of(found.group("value").rpartition("called ")[2].rpartition("named ")[2])
    if found.is_name(name) and not found.group("value").startswith(("on ", "in ", "at ", "last ")):
        yield Fact("partner", name)


@rule(
    f"love like enjoy adore hate dislike stand fan prefer & i; into & {I_AM}; off & went",
    r"""
    ^i ((?P<no>hate|dislike|can not stand|(do )?not (like|enjoy)|am not (into|a (big )?fan of)|went off)
        | love | like | enjoy | adore | prefer | am into
    | am a (\w+ )?fan of) (?P<value>(?!the |my |to |a |an ).+)
    """,
)
def _taste(found: Found) -> Iterator[Fact]:
    words = found.value.split()
    if words and len(words) <= 3 and words[0] not in _VAGUE:
        yield Fact(f"likes:{found.value}", "no" if found.group("no") else "yes")


_SPLIT = {"relationship": "single", "partner": NONE}
CORE_RULES = (
    _name,
    _born,
    _allergy,
    _condition,
    fills(
        "pronouns",
        "pronouns; they & them & use using go; she he & her him & use using go",
        r"^(i use|i am using|i go by|i am|my pronouns are) (?P<value>(he|she|they|xe|ze)/\w+)",
    ),
)
RULES = (
    *CORE_RULES,
    _diet,
    _habit,
    _couple,
    _taste,
    fills(
        "age",
        "# & m am im turned",
        r"^i (am|turned) (?P<value>[1-9]\d)(?=$| years old| (today|yesterday|last|this|on|and|in))",
    ),
    fills(
        "favourite:team",
        "root & for; support & fc united city",
        r"^i (root for|support(?=.* (fc|united|city))) (?P<value>.+)",
    ),
    fills(
        "favourite:drink",
        "order",
        r"^i order (?P<value>an? .*(latte|coffee|tea|espresso|cappuccino|white|americano|mocha|brew).*)",
    ),
    means(
        {"diet": "omnivore"},
        "meat everything & eat eating",
        r"^i (eat|(am|started|went back to|am back to) eating) (pretty much )?(meat|everything)",
    ),
    means(
        {"diet": "vegetarian"},
        "meat",
        r"^i (do not eat|not eat|stopped eating|gave up|quit( eating)?|cut out) meat",
    ),
    means(
        _SPLIT,
        "single broke broken split dumped divorced divorce separated ended; together & anymore longer",
        r"""
        ^i am single(?![ -](\w*handed|parenting)) | (^i|and i|^me and \w+( \w+)?)
            (have |are |am |got )?(broke up|broken up|split( up|$)|divorced|separated|ended things)
        | and i are not together | dumped me | broke up with me
        | ^(my|the) divorce (is|was|got|came) (final\w*|through)
        """,
    ),
    means(
        {"relationship": "engaged"},
        "proposed",
        r"^(he|she|i|my \w+|\w+) proposed( to (me|her|him)|$| (last|on|yesterday))",
    ),
    means(
        {"habit:smoking": "no"}, "smoked cigarette", r"^i have not (smoked|had a cigarette) (since|in|for)"
    ),
    means({"habit:alcohol": "no"}, "drink & since in", r"^i have not had a drink (since|in|for)"),
    means({"relationship": "married"}, "knot", r"(^i|and i) tied the knot"),
    means(
        {"relationship": "dating"},
        "girlfriend boyfriend partner",
        r"^i (have|got) a (new )?(girlfriend|boyfriend|partner)",
    ),
)
