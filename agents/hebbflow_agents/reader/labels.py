"""What the reader's heads tell apart. `training/lines/README.md` defines each label."""

from hebbflow_schemas.readings import FACT_SUBJECTS

ACTS = (
    *("none", "fact", "change", "passing", "past", "other", "joke", "quote", "fiction", "maybe"),
    *("rule", "unrule", "once", "forget", "play", "unplay", "warm", "cold", "promise", "claim"),
    *("ask", "askpast", "asklast", "askyou", "chat"),
)
RULE_SUBJECTS = (
    "language",
    "length",
    "format",
    "emoji",
    "tone",
    "address",
    "units",
    "topic",
    "code",
    "manner",
)
SUBJECTS = (*FACT_SUBJECTS, *RULE_SUBJECTS)
LANGUAGES = (
    *("en", "es", "de", "fr", "pt", "it", "nl", "sv", "pl", "ru"),
    *("tr", "ar", "hi", "id", "vi", "th", "ja", "zh", "ko"),
)

IMPORTANCE = {
    subject: importance
    for importance, subjects in {
        1.0: "allergy medication pregnancy condition",
        0.9: "sobriety mind disability age",
        0.8: "name pronouns diet loss hardship",
        0.6: "partner family home job study",
        0.4: "pet goal origin belief date",
        0.2: "vehicle gear contact routine hobby taste money body misc",
    }.items()
    for subject in subjects.split()
}
"""How much harm it does to miss a fact of each subject."""
VITAL = 0.9
"""A person has several such facts at once, so a change on their subject says little about any one."""
CORE = 0.8
"""A fact of this importance belongs in every prompt."""
