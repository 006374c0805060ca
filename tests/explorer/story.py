"""Half a year of an invented conversation, with the use that taught its associations."""

from datetime import UTC, datetime, timedelta

CONVERSATIONS = {  # by how many days ago: Ana and her assistant take turns
    ("job", 180): [
        "I live in Leeds, but maybe not for long. I have an interview on Friday.",
        "Exciting! Who is it with?",
        "A tidal energy lab in Portugal. I work as a marine engineer.",
        "Lead with the turbine project, then. It is exactly their field.",
        "Always give me measurements in metric.",
        "Metric it is.",
    ],
    ("move", 150): [
        "I got the job! I moved to Lisbon last week.",
        "Congratulations! How is the new place?",
        "Fourth floor in Graça, no lift, but you can see the river.",
        "That view will pay for the stairs.",
        "The landlord, Senhor Costa, only takes calls before noon.",
        "I'll remind you to renew the lease.",
    ],
    ("dog", 128): [
        "I have a greyhound called Miso. He arrived by van today.",
        "How did he take the journey?",
        "Badly. He gets carsick after an hour, and trembles on motorways.",
        "Poor boy. Many dogs do better by rail.",
        "Our vet is Dr Almeida, on Rua da Voz do Operário.",
        "Good to have one so close to home.",
    ],
    ("food", 110): [
        "I'm allergic to shellfish, which is a cruel joke in this city.",
        "Ask for 'sem marisco', and watch out for rice cooked in stock.",
        "I love grilled sardines, so I will survive.",
        "June will be your month, then.",
        "My EpiPen expires in the spring.",
        "I'll remind you to get a new prescription.",
    ],
    ("pottery", 92): [
        "I started a pottery class on Tuesday evenings.",
        "What are you making?",
        "Six blue bowls. Five of them are even round.",
        "The sixth has character.",
        "My teacher Rui says the kiln is booked three weeks ahead.",
        "Worth planning around, if anything has a deadline.",
    ],
    ("running", 75): [
        "I signed up for the half marathon across the bridge.",
        "How far are you running now?",
        "Twelve kilometres on Sundays, along the river to Belém.",
        "Add a kilometre a week and you will be ready.",
        "My left knee aches on the downhills.",
        "Shorten your stride, and see a physio if it lasts.",
    ],
    ("neighbour", 60): [
        "Dona Lurdes downstairs has adopted us both.",
        "What has she done?",
        "She has my spare key, and offered to mind Miso whenever I'm away.",
        "A neighbour like that is worth more than a lift.",
        "She corrects my Portuguese without mercy.",
        "Free lessons, too.",
    ],
    ("wedding", 41): [
        "My sister Inês is getting married in Porto in May!",
        "Wonderful news! Do you have a part to play?",
        "I'm giving the toast, in Portuguese. I'm terrified.",
        "I'll send you a first draft of the toast.",
        "The venue is a vineyard on the Douro. No dogs allowed, sadly.",
        "It sounds beautiful all the same.",
        "The dinner is a seafood feast, of course.",
        "Best to tell the caterer early.",
    ],
    ("work", 24): [
        "The prototype turbine goes in the water at Peniche soon.",
        "What is left to do?",
        "Seals, mostly. My manager Beatriz wants a report every Monday.",
        "Keep it to a page, with the risks first.",
        "I can't take leave during the sea trials in April.",
        "May is clear, at least.",
    ],
    ("plans", 6): [
        "I want to give Inês something that I made myself.",
        "The blue bowls, perhaps?",
        "Yes! A full set, if I can glaze them in time.",
        "Book the firing this week.",
        "I prefer trains to flying, so I'll take the Alfa Pendular north.",
        "About three hours from Santa Apolónia.",
    ],
}

USES = [  # days ago, how many times, and the turns that one answer used together
    (100, 2, "job-2 move-0"),
    (90, 3, "move-0 move-2 move-4"),
    (70, 3, "dog-0 dog-2 dog-4"),
    (55, 3, "food-0 food-2 food-4"),
    (45, 2, "running-0 running-2 running-4"),
    (40, 1, "running-2 dog-0"),
    (35, 2, "neighbour-0 neighbour-2 move-2"),
    (30, 3, "pottery-0 pottery-2 pottery-4"),
    (28, 2, "wedding-2 neighbour-4"),
    (20, 2, "work-0 work-2 work-4 job-2"),
    (15, 2, "wedding-0 work-4"),
    (12, 5, "wedding-0 wedding-6 food-0"),
    (9, 5, "wedding-0 wedding-4 neighbour-2"),
    (8, 2, "dog-0 neighbour-2"),
    (5, 3, "wedding-0 wedding-2"),
    (4, 3, "wedding-0 plans-0 pottery-4"),
    (3, 2, "plans-0 plans-2 pottery-2"),
    (2, 1, "plans-4 dog-2 wedding-0"),
]

QUESTION = "When is my sister getting married?"


def tell(memory, user_id="ana"):
    now = datetime.now(UTC)
    memory.add_turns(
        {
            "user_id": user_id,
            "turn_id": f"{name}-{number}",
            "conversation_id": name,
            "role": "assistant" if number % 2 else "user",
            "speaker": None if number % 2 else "Ana",
            "text": text,
            "timestamp": now - timedelta(days=days, minutes=-number),
        }
        for (name, days), texts in CONVERSATIONS.items()
        for number, text in enumerate(texts)
    )
    for days, times, used in USES:
        for again in range(times):
            memory.feedback(user_id, used=used.split(), at=now - timedelta(days=days, hours=-again))
    for days in (140, 120, 95, 70, 50, 30, 10):
        warmth = -0.6 if days == 70 else 0.9
        at = now - timedelta(days=days)
        memory.impact(user_id, trust=warmth, affection=0.7, guardedness=-warmth, respect=0.4, at=at)
    memory.sleep(user_id)
