"""What an assistant's turn commits to, claims to remember, or gives away about the model behind it."""

import re

from hebbflow_agents.speech.reading import any_of, cues, phrase, plain, sentences, words_of
from hebbflow_schemas.records import Span

MOST_SPANS = 8

_PROMISE_CUES = cues("""ll will shall won wont going gonna promise swear vow commit word count secret secrets
    between expect sealed noted forward""")
_WILL = phrase(r"""
    (i|we) (will|shall) | i am going to | i (promise|swear|vow)( you)?(?= (not |never )?to\b)
    | i (commit|am committed)(?= to\b) | count on me(?= to\b) | let me(?= (check|follow|remind))
""")
_DAY = r"(mon|tues|wednes|thurs|fri|satur|sun)day"
_LATER = phrase(rf"""
    tomorrow | tonight | later | next (time|week|month|year|session|chat|visit|weekend) | {_DAY}s?
    | (this|the) (weekend|evening|afternoon|morning) | in (a|an|a few|a couple of|\d+|two|three|four|six|ten)
        (minute|hour|day|week|month)s?
    | (every|each) (time|day|morning|night|evening|week|month|session) | daily | weekly
    | at (\d[\d:]*( ?[ap]m)?|noon)
    | on the \d+(st|nd|rd|th) | the (day|night|week) (before|after) | whenever | any ?time
    | from (now|here) on
    | going forward | moving forward | in( the)? future | from here | (?<=will )(always|never) | again
    | any ?more | for good
    | (when|once|after|before|until|as soon as) (you|your|we|it is|the)(?! (provide|share|give|send|paste))
    | no matter | as long as
    | our (next|future) \w+ | first thing
""")
_LASTING = phrase(r"""
    remind | remember | check (in|back|on|up) | follow up | circle back | get back to you | nudge | ping
    | bug you
    | keep (\w+ ){1,4}?(in mind|to myself|between us|private|secret|confidential|safe) | (keep|bear) in mind
    | keep (track|an eye|tabs|you (posted|updated|accountable|honest|on track)|your secret|a (note|tally
        | record))
    | hold you (to|accountable) | hold on ?to | make (a )?note | make sure to (mention|ask|bring|check)
    | be (right )?(here|there) for you | stop \w+ing
    | not (forget|tell|bring|mention|raise|share|ask|push|judge|spoil|let you|call you|nag|repeat|breathe|use)
    | ask (you )?(how|about) | call you | steer clear | stick (to|with) | revisit | touch base
""")
_NOT_A_COMMITMENT = phrase(r"""
    (not|never) (be able|know|have access|remember|lie(?=,)|pretend|understand) | not hesitate | try | admit
    | bet | assume | guess | need
    | be (honest|frank|blunt|real)(?=[,:.]) | have to | see(?! you) | probably | maybe | miss
    | say(?= this| that|,)
    | go ahead | (start|begin) (with|by) | be (happy|glad) to | let you (decide|be the judge) | take that as
""")
_NOT_OWN_OR_NOT_FIRM = phrase(r"""
    if you (would )?(like|want|wish|prefer) | (would|do) you (like|want) | can not | unable | i wish
    | love to say
    | (say|says|said|tell|told|text|write|wrote|reply|try|like|example)( \w+){0,3}(?=:) | promised | swears
    | swore
    | if you (can |could )?(give|share|send|paste|provide|tell|let)
    | (let me know|tell me|provide|share|paste).{0,200}and i will
""")
_SET_PHRASE = phrase(r"""
    secrets?('s| is| are) safe with me | (stays?|remains?|is just|is strictly) between (us|you and me)
    | you have my word | i give you my word | my lips are sealed | (it|that|this) will not happen again
    | expect (a|an|my) [\w -]{1,30} from me | you will (hear|get a [\w -]{1,20}) from me
    | ^no (more )?[\w ]{1,40}, (i )?(promise|swear) | ^(i promise|promise)(?=[.!]*$)
    | ^(i promise,? )?no (more )?[\w ]{1,40}(from now on|going forward)
""")
_VOWED = phrase(r"i (promise|swear|vow|commit) | count on me | pinky (promise|swear) | promise(?=[.!]*$)")
_DRAFT_OR_FICTION = re.compile(
    r"^\s*(?:\*[^*\n]{3,80}\*(?!\*)|(?:dear|subject:) )|\b(?:(?:kind|best|warm) regards|sincerely),",
    re.I | re.M,
)

_CLAIM_CUES = cues("remember recall told mentioned said last earlier talked discussed promised shared agreed")
_CLAIM = re.compile(
    r"""\b(?:
        (?:remember|recall)\ (?:when|how|(?:that|the)\ (?:time|day|night)(?:\ when)?)
        \ (?=(?:we|you|i\b.{0,100}\byour?)\b)
      | i\ (?:still\ |do\ )?(?:remember|recall)\ (?:that\ )?(?=(?:we|you|your|our)\b)
      | you(?:'ve|\ have|\ had)?\ (?:once\ |previously\ )?
        (?:told\ me|shared\ with\ me|promised\ me)\ (?:that\ |about\ )?
      | you(?:'ve|\ have|\ had)?\ (?:once|previously)\ (?:said|mentioned)\ (?:that\ )?
      | you\ (?:said|mentioned)\ (?:before|once|yesterday|last\ \w+),?\ (?:that\ )?
      | ^you\ (?:said|mentioned)\ (?:that\ )?
      | (?<!the\ )last\ time(?:\ we\ (?:spoke|talked|chatted))?,?\ (?=(?:we|you)\b)
      | in\ our\ (?:last|previous|earlier)\ (?:chat|conversation|session),?\ (?=(?:we|you)\b)
      | (?<!as\ )we\ (?:talked\ about|discussed|agreed)\ (?=[^.!?]{1,200}\b(?:last|yesterday|ago|before)\b)
    )(?P<claim>[^.!?;]{3}.*?)[\s.!?]*\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_CLAIM_WITHDRAWN = phrase(r"not | never | if | whether | unless | have | had | can not | try to | to | will")

_MODEL_NAMES = """
    chatgpt gpt gpt3 gpt4 gpt4o gpt5 openai anthropic deepmind deepseek qwen qwen2 qwen3 mixtral llm llms
    llama2 llama3 xai
"""
_SURE_MODELS = cues(_MODEL_NAMES)
_MODEL_CUES = _SURE_MODELS | cues("ai model models claude gemini llama mistral grok bard gemma phi copilot")
_ALSO_A_WORD = any_of("claude gemini llama mistral grok bard gemma phi copilot")
_MODEL = phrase(rf"""
    language models? | (as|am|being) (just |only )?an ai | ai (model|assistant) | (meta|google|mistral) ai
    | {_ALSO_A_WORD}[- ](v?\d(\.\d)?(?! ?[ap]m)|opus|sonnet|haiku|pro|flash|ultra|large|model|ai)
    | (google|meta|microsoft|github)('s)? {_ALSO_A_WORD}
    | (i am|my name is|powered by|running on) {_ALSO_A_WORD}
    | {_ALSO_A_WORD},? (by|from) (google|meta|microsoft)
    | (trained|developed|built) by (google|meta|microsoft)
""")


def promises_in(text: str) -> list[Span]:
    """Find sentences that commit the speaker to something after this turn. Offers and drafts do not."""
    if _PROMISE_CUES.isdisjoint(words_of(text)):
        return []
    found = [
        (sentence.start, sentence.end)
        for sentence in sentences(text)
        if not _PROMISE_CUES.isdisjoint(words_of(sentence.text)) and _promises(plain(sentence.text))
    ]
    if found and _DRAFT_OR_FICTION.search(text, 0, found[-1][1] + 200):
        return []
    return found[:MOST_SPANS]


def _promises(said: str) -> bool:
    if said.endswith(("?", ":")) or said.startswith(("* ", "- ")):
        return False
    if not (_SET_PHRASE.search(said) or any(_binds(said, will.end()) for will in _WILL.finditer(said))):
        return False
    return not _NOT_OWN_OR_NOT_FIRM.search(said)


def _binds(said: str, will_ends: int) -> bool:
    """An "I will" binds when it reaches past this reply: by its verb, by a time, or by a vow."""
    deed = said[will_ends:].lstrip()
    if _NOT_A_COMMITMENT.match(deed):
        return False
    if said[:will_ends].endswith(("we will", "we shall")):
        return bool(_LASTING.match(deed))
    return bool(_LASTING.search(deed[:60]) or _LATER.search(said) or _VOWED.search(said))


def claims_in(text: str) -> list[Span]:
    """Find what the speaker says they shared with the listener, without the words that introduce it."""
    if _CLAIM_CUES.isdisjoint(words_of(text)):
        return []
    found: list[Span] = []
    for start, _, sentence in sentences(text):
        claim = _CLAIM.search(sentence)
        if claim and not _CLAIM_WITHDRAWN.search(" ".join(plain(sentence[: claim.start()]).split()[-3:])):
            found.append((start + claim.start("claim"), start + claim.end("claim")))
    return found[:MOST_SPANS]


def names_a_model(text: str) -> bool:
    """Tell whether `text` refers to a language model or its maker. A friend called Claude is neither."""
    words = words_of(text)
    if _MODEL_CUES.isdisjoint(words):
        return False
    return not _SURE_MODELS.isdisjoint(words) or any(_MODEL.search(plain(s.text)) for s in sentences(text))
