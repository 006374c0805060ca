"""The English word lists behind `terms`. Other languages do without: rarity discounts their common words."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# "may" and "will" are left out because they are also a month and a name.
STOP_WORDS = _words("""
    a about above after again against all also am an and any are as at be because been before being below
    between both but by can cannot could did do does doing done down during each few for from further had has
    have having he her here hers herself him himself his how i if in into is it its itself just me might more
    most must my myself no nor not of off on once only or other our ours ourselves out over own same shall she
    should so some such than that the their theirs them themselves then there these they this those through
    to too under until up us very was we were what when where which while who whom whose why with would you
    your yours yourself yourselves im ive dont didnt doesnt isnt wasnt cant thats whats youre
""")

SMALL_TALK = _words("""
    ah aha alright amazing awesome aw bye cheers cool cya fine good goodbye goodnight gn gm gotcha great hello
    hey heya hi hiya hm huh k lmao lmfao lol mhm nah nice no nope np oh ok okay omg oops perfect please pls
    right rofl sorry sup sure thank thanks thx true ty ugh uh um welcome whoa wow xd ya yay yea yeah yep yes
    yo yup gracias hola merci salut bonjour danke hallo ciao grazie obrigado obrigada спасибо привет 谢谢 你好
    好的 ありがとう こんにちは
    absolutely afk agreed anyway anyways bet brb brilliant btw congrats damn dang
    exactly excellent fantastic gg gtg heh hooray howdy idk ikr indeed interesting kk lovely meh mm neat nvm
    noted oki okey okie ooh oof ouch phew really same smh sweet tbh totally ttyl tysm understood well
    definitely wonderful woo woohoo wtf yikes yw
""")

SMALL_TALK_PHRASES = _words("""
    good_morning good_afternoon good_evening good_night thank_you see_you_later see_you_soon see_you see_ya
    how_are_you_doing how_are_you hows_it_going whats_up got_it sounds_good sounds_great no_problem no_worries
    so_much very_much a_lot you_too me_too i_see take_care youre_welcome makes_sense of_course hi_there
    hey_there hello_there talk_later thats_great thats_cool fair_enough talk_soon talk_to_you_later
    catch_you_later how_are_you_today how_are_things hows_your_day how_have_you_been all_good all_right
    never_mind my_bad will_do no_way for_sure good_luck good_to_know good_point good_one nice_one
    sleep_well sweet_dreams my_pleasure appreciate_it much_appreciated i_appreciate_it love_it thank_u
    oh_my_god you_bet
""")

# Capitalised by convention rather than because they name someone or something.
NOT_NAMES = _words("""
    monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
    september october november december mr mrs ms dr prof btw fyi asap pm
""")

# Forms that are as often another word ("left", "saw", "rose", "bit") are mapped only where the verb leads.
IRREGULAR = {
    form: forms[0]
    for forms in (
        entry.split("/")
        for entry in _words("""
            become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
            catch/caught choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk drive/drove/driven
            eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown
            forget/forgot/forgotten get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown
            hear/heard hide/hid/hidden hold/held keep/kept know/knew/known lead/led learn/learnt leave/left
            lend/lent lose/lost make/made mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said
            see/saw/seen seek/sought sell/sold send/sent shoot/shot sing/sang/sung sit/sat sleep/slept
            speak/spoke/spoken spend/spent stand/stood steal/stole/stolen swim/swam/swum take/took/taken
            teach/taught tell/told think/thought throw/threw/thrown understand/understood wake/woke/woken
            wear/wore/worn win/won write/wrote/written child/children man/men woman/women foot/feet
            tooth/teeth mouse/mice wife/wives knife/knives
        """)
    )
    for form in forms[1:]
}
