"""Word lists for the fact rules. They sharpen the general patterns, which also work without them."""

from hebbflow_agents.speech.reading import any_of


def listed(words: str) -> frozenset[str]:
    """An underscore joins the words of one entry."""
    return frozenset(word.replace("_", " ") for word in words.split())


def by_word(table: dict[str, str]) -> dict[str, str]:
    """Invert a table of lists."""
    return {word: key for key, words in table.items() for word in listed(words)}


PARTNER_WORDS = "wife husband spouse partner girlfriend boyfriend gf bf fiance fiancee fiancé fiancée"
PET_WORDS = "cat dog puppy kitten rabbit hamster parrot horse tortoise bird snake"
PEOPLE_WORDS = f"""
    {PARTNER_WORDS} mum mom mother dad father parent parents sister brother sibling son daughter
    kid kids child children baby aunt uncle cousin niece nephew grandma grandpa gran nan grandmother
    grandfather friend friends mate buddy bestie colleague coworker neighbour neighbor roommate flatmate
    housemate ex client customer student patient character protagonist hero twin family in-laws folks teammate
"""
PEOPLE = listed(PEOPLE_WORDS)
PETS = listed(PET_WORDS)
PROVIDER_WORDS = """
    doctor gp physician pcp doc dentist therapist counsellor counselor psychiatrist psychologist
    physio vet optician dermatologist cardiologist pediatrician midwife boss manager supervisor advisor
    adviser landlord landlady accountant lawyer solicitor coach trainer tutor teacher hairdresser barber
    stylist mechanic
"""
PROVIDERS = listed(PROVIDER_WORDS)
JOBS = listed("""
    accountant actor actuary administrator adviser advisor analyst apprentice architect artist
    assistant associate attorney auditor baker banker barber barista barrister bartender bookkeeper builder
    butcher captain carer carpenter cashier ceo cfo chef chemist cleaner clerk coach consultant contractor
    cook coo coordinator copywriter counsellor counselor courier cto curator dean dentist designer detective
    dev developer dietitian director dispatcher doctor driver economist editor electrician engineer executive
    farmer firefighter florist foreman founder freelancer guard hairdresser head hygienist illustrator
    inspector instructor intern interpreter janitor journalist lawyer lead lecturer librarian machinist
    manager marketer mechanic midwife nanny nurse officer operator optician paralegal paramedic pharmacist
    photographer physician physio pilot planner plumber pm postdoc postman practitioner president principal
    producer professor programmer realtor receptionist recruiter rep reporter representative researcher
    salesman scientist secretary sergeant server solicitor specialist strategist student supervisor surgeon
    surveyor teacher technician teller tester therapist trainee trainer translator tutor vet veterinarian vp
    waiter waitress welder worker writer attendant agent biologist psychologist psychiatrist physiotherapist
    radiographer geologist musician statistician beautician
""")
DIET_WORDS = """vegan vegetarian veggie pescatarian pescetarian flexitarian omnivore carnivore keto paleo
    plant-based plant_based meat_eater meat-eater low-carb low_carb"""
CONDITION_WORDS = """
    diabetes diabetic epilepsy epileptic asthma asthmatic cancer leukaemia leukemia lymphoma
    coeliac celiac crohn's crohns colitis lupus hiv haemophilia hemophilia multiple_sclerosis parkinson's
    bipolar schizophrenia copd heart_failure heart_disease heart_condition kidney_disease pacemaker
    cystic_fibrosis
"""

BRANDS = by_word({
    "car": """
        acura alfa audi bmw buick byd cadillac chevrolet chevy chrysler citroen dacia dodge ferrari fiat ford
        honda hyundai jaguar jeep kia lexus mazda mercedes mitsubishi nissan opel peugeot polestar porsche
        renault rivian skoda subaru suzuki tesla toyota vauxhall volkswagen volvo vw accord astra camry civic
        clio corolla corsa cr-v crv cx-5 elantra f-150 f150 fiesta forester golf impreza ioniq jetta micra
        miata mustang octavia outback passat polo prius qashqai rav4 sportage tacoma wrangler yaris model_3
        model_y mini_cooper hatchback minivan sedan suv
    """,
    "phone": """
        android fairphone galaxy huawei iphone motorola nokia oneplus pixel samsung xiaomi xperia flip_phone
    """,
    "laptop": "chromebook macbook thinkpad xps zenbook ideapad dell lenovo asus acer",
    "bank": """
        ally barclays bank_of_america capital_one chase chime citi citibank halifax hsbc ing lloyds monzo n26
        nationwide natwest rbc revolut santander schwab sofi starling td wells_fargo credit_union
    """,
    "gym": """anytime_fitness crunch david_lloyd equinox gold's la_fitness orangetheory planet_fitness puregym
        virgin_active ymca crossfit""",
    "carrier": "at&t ee giffgaff mint_mobile o2 t-mobile telstra verizon vodafone",
    "my:browser": "chrome firefox safari vivaldi",
    "my:editor": "emacs intellij neovim pycharm vim vscode vs_code zed",
    "my:operating system": "arch debian fedora linux macos nixos ubuntu",
    "my:music service": "apple_music deezer spotify tidal youtube_music",
})  # fmt: skip
AMBIGUOUS_BRANDS = listed(
    "golf polo fiesta accord civic outback galaxy pixel chase ally crunch safari arch dodge"
)
"""Also ordinary words, so they need a capital or an article that makes them a thing."""

TOPICS = by_word({
    "motorbike": "motorbike motorcycle",
    "home": "home apartment flat house city town base home_base location",
    "address": "address home_address street_address mailing_address postal_address",
    "employer": "employer company workplace firm",
    "job": "job job_title title role position occupation profession career day_job",
    "phone number": """
        number phone_number mobile_number cell_number cell_phone_number contact_number telephone
        telephone_number digits
    """,
    "phone": "phone mobile cell cellphone cell_phone mobile_phone smartphone handset",
    "email": "email e-mail email_address e-mail_address",
    "car": "car vehicle ride truck daily_driver wheels",
    "laptop": "laptop",
    "bank": "bank banking bank_account current_account checking_account checking accounts",
    "gym": "gym gym_membership",
    "carrier": "carrier phone_carrier phone_provider network phone_plan",
    "school": "school university uni college",
    "major": "major degree course_of_study",
    "diet": "diet",
    "rent": "rent monthly_rent",
    "salary": "salary pay income wage base_salary",
    "weight": "weight",
    "age": "age",
    "name": "name first_name full_name",
    "pronouns": "pronouns",
    "birthday": "birthday bday date_of_birth dob",
    "medication": "medication meds medicine prescription antidepressant",
    "partner": PARTNER_WORDS,
    "my:doctor": "doctor gp physician pcp doc family_doctor primary_care_doctor primary_care_physician",
    "my:therapist": "therapist counsellor counselor psychologist",
    "my:manager": "boss manager line_manager supervisor",
    "my:surname": "surname last_name",
    "when:wake": "alarm",
    "when:bed": "bedtime",
})  # fmt: skip
SYNONYMS = by_word({
    "colour": "color", "film": "movie", "food": "dish meal", "show": "tv_show series tv_series",
    "book": "novel",
    "game": "video_game", "kid": "child children", "cat": "kitten", "dog": "puppy pup", "chicken": "hen",
    "band": "group", "author": "writer", "drink": "coffee_order order", "team": "football_team club",
    "plant": "houseplant", "grandkid": "grandchild grandchildren", "bike": "bicycle",
})  # fmt: skip
PASSING_TOPICS = listed("""
    answer apologies budget destination priority focus focuses favourite bad bet brain budget_for code
    concern day error fault feeling function goal guess head heart hope idea issue life mind mistake morning
    opinion plan point problem question reaction request response story suggestion take target task theory
    thing thinking thought thoughts understanding week weekend worry dream wish aim fear output input prompt
    advice god minds way flight hotel train bus table
""")
STATES = listed("""
    about acting again almost always amazing annoying away awesome awful back bad beautiful better big
    bit broken busy cheap clean cold cool crazy dead difficult dirty disaster done down due easy empty
    expensive fantastic fast fine flat free full fun getting going gone good great happy hard here high
    horrible hot huge ill important in insane joke kind late like little lot loud lovely low mess much never
    nice nightmare no not off ok okay old on open out over pain perfect pretty quiet quite ready right safe
    same sick slow small so sore stuck such super terrible that there to too tough up useless very weird what
    where worse wrong how why for
""")

NUMBERS = {
    word: str(value)
    for words in (
        "no one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen",
        "zero first second third fourth fifth sixth",
    )
    for value, word in enumerate(words.split())
} | {"twenty": "20", "thirty": "30", "a dozen": "12"}
NUMBER = (
    rf"(\d[\d,]* | {any_of('one two three four five six seven eight nine ten eleven twelve fifteen twenty')})"
)
DAY_WORDS = " ".join(f"{d}day {d}days" for d in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun"))
DAY = r"(mon|tues|wednes|thurs|fri|satur|sun)day"
MONTH = any_of("january february march april may june july august september october november december")
CLOCK = r"(\d\d?([:.]\d\d)? ?[ap]m | \d\d?:\d\d | noon | midnight)"
